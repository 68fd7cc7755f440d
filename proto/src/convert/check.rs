//! The report of an engine's check, to and from its message.

use rookery_tournament::{CheckReport, CheckStep, CheckVerdict};

use crate::v1;

const MAX_STEPS: usize = 64;
const MAX_LINES: usize = 32;
const MAX_LINE_CHARS: usize = 500;
const MAX_STDERR_CHARS: usize = 8_192;

impl From<&CheckReport> for v1::CheckReport {
    fn from(report: &CheckReport) -> Self {
        let step = |step: &CheckStep| v1::CheckStep {
            name: step.name.clone(),
            verdict: v1::CheckVerdict::from(step.verdict).into(),
            finding: step.finding.clone(),
            cure: step.hint.clone(),
            exchange: step.exchange.clone(),
            stderr: step.stderr.clone(),
        };
        Self {
            protocol: v1::Protocol::from(report.protocol).into(),
            name: report.name.clone(),
            needs_legal_moves: report.needs_legal_moves,
            steps: report.steps.iter().map(step).collect(),
        }
    }
}

/// Truncates long text, and removes control characters.
impl From<v1::CheckReport> for CheckReport {
    fn from(message: v1::CheckReport) -> Self {
        let is_shown = |letter: &char| !letter.is_control() || matches!(letter, '\n' | '\t');
        let tail =
            |all: &[String]| all.iter().rev().take(MAX_LINES).rev().map(|it| line(it)).collect();
        let step = |step: &v1::CheckStep| CheckStep {
            name: line(&step.name),
            verdict: step.verdict().known().unwrap_or(CheckVerdict::Fail),
            finding: line(&step.finding),
            hint: step.cure.as_deref().map(line),
            exchange: tail(&step.exchange),
            stderr: step.stderr.chars().filter(is_shown).take(MAX_STDERR_CHARS).collect(),
        };
        Self {
            protocol: message.protocol().known().unwrap_or_default(),
            name: message.name.as_deref().map(line),
            needs_legal_moves: message.needs_legal_moves,
            steps: message.steps.iter().take(MAX_STEPS).map(step).collect(),
        }
    }
}

fn line(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control()).take(MAX_LINE_CHARS).collect()
}
