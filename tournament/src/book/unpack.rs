//! Finding the one book in a file that may be packed.

use std::{
    fs::File,
    io::{Read, Seek},
};

use rookery_text::Container;

use super::{detect, error::Flaw};

/// What a file holds.
pub(super) struct Unpacked<'a> {
    pub bytes: &'a mut dyn Read,
    /// The name that it has in an archive.
    pub name: Option<&'a str>,
    /// Whether these are not the file's own bytes.
    pub is_packed: bool,
}

/// Lends what a file holds to `reader`. An archive may also hold notes and a licence.
pub(super) fn with_unpacked<T>(
    mut file: &File,
    reader: impl FnOnce(Unpacked) -> Result<T, Flaw>,
) -> Result<T, Flaw> {
    file.rewind()?;
    let mut container = Container::open(file.try_clone()?).map_err(Flaw::unpacking)?;
    let is_packed = container.is_packed();
    match &container.members(|name| detect::by_name(name).is_some())[..] {
        [] => Err(Flaw::whole("the archive is empty; put a book in it")),
        [only] => {
            let bytes = &mut container.read(only).map_err(Flaw::unpacking)?;
            reader(Unpacked { bytes, name: only.name.as_deref(), is_packed })
        }
        [first, second, ..] => {
            let [first, second] =
                [first, second].map(|member| member.name.as_deref().unwrap_or_default());
            Err(Flaw::whole(format!(
                "the archive holds both {first:.80} and {second:.80}; unpack it and give one book"
            )))
        }
    }
}
