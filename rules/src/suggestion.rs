//! Finding the name that a user meant to type. Every "did you mean" in Rookery comes from here.

/// Names that are less alike than this, by Jaro-Winkler similarity, are not offered.
const MIN_SIMILARITY: f64 = 0.8;

/// Returns the known name that is most like `typed`, ignoring case, unless none is similar.
///
/// ```
/// use rookery_rules::nearest_name;
///
/// assert_eq!(nearest_name("hsah", ["Threads", "Hash"]), Some("Hash"));
/// assert_eq!(nearest_name("Ponder", ["Threads", "Hash"]), None);
/// ```
pub fn nearest_name<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.as_ref().to_lowercase()), name));
    let (_, name) = scored
        .filter(|(similarity, _)| *similarity >= MIN_SIMILARITY)
        .max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    Some(name)
}
