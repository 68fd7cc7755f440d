//! The failure of a job, to and from its message.

use rookery_tournament::{FailureKind, JobFailure};

use super::{BadMessage, required};
use crate::v1;

/// Past this, the rest of a failure's cause and detail is dropped.
const MAX_TEXT_CHARS: usize = 8_000;

impl From<JobFailure> for v1::Failure {
    fn from(JobFailure { job, kind, engine, cause, detail, builds }: JobFailure) -> Self {
        let kind = v1::FailureKind::from(kind).into();
        Self {
            job: Some(job.into()),
            reason: cause,
            engine,
            kind,
            detail,
            builds: builds.iter().map(Into::into).collect(),
        }
    }
}

impl TryFrom<v1::Failure> for JobFailure {
    type Error = BadMessage;

    fn try_from(message: v1::Failure) -> Result<Self, BadMessage> {
        let kind = message.kind().known().unwrap_or(FailureKind::Worker);
        // Only one line of `reason` may be shown to everyone, however many a worker sends.
        let text = message.reason.chars().chain(['\n']).chain(message.detail.chars());
        let text: String = text.take(MAX_TEXT_CHARS).collect();
        let (cause, detail) = text.split_once('\n').unwrap_or((&text, ""));
        Ok(Self {
            job: required("job", message.job)?.try_into()?,
            kind,
            engine: message.engine,
            cause: cause.to_owned(),
            detail: detail.trim_end().to_owned(),
            builds: message.builds.into_iter().map(Into::into).collect(),
        })
    }
}

#[test]
fn a_failure_keeps_its_parts_and_only_one_line_of_its_cause_is_public() {
    let failure = JobFailure {
        job: rookery_tournament::JobKey { tournament: 7.into(), first_index: 2 },
        kind: FailureKind::Options,
        engine: Some("a".into()),
        cause: "public".into(),
        detail: "  private".into(),
        builds: Vec::new(),
    };
    let sent = v1::Failure::from(failure.clone());
    let joined = v1::Failure { reason: failure.to_string(), detail: String::new(), ..sent.clone() };
    assert_eq!(joined.reason, "public\n  private");
    for message in [sent, joined] {
        assert_eq!(JobFailure::try_from(message).unwrap(), failure);
    }
}
