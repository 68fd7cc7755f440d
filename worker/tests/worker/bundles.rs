//! Programs that come from the arbiter.

use std::path::Path;

use rookery_tournament::{Bundle, BundledFile, Job, Program};
use rookery_worker::{BundlePolicy, Programs, WorkerSettings};
use tempfile::TempDir;

use crate::arbiter::Arbiter;
use crate::mock::{Mock, job, paired, programs, script};

/// A program that crashes unless its net lies beside it.
fn contents() -> [(&'static str, String); 2] {
    [("bot", script("grep -q weights nets/a || exit 1")), ("nets/a", "weights".into())]
}

fn bundled_job(index: u64) -> Job {
    let file = |(path, content): (&str, String)| BundledFile {
        written: false,
        path: path.into(),
        mentions: vec![format!("./{path}")],
        hash: blake3::hash(content.as_bytes()).into(),
        executable: path == "bot",
    };
    let mut mock = Mock::new("bot", "");
    mock.engine.program = Program::Bundle(Bundle {
        command: vec!["./bot".into()],
        files: contents().map(file).into(),
        ..Bundle::default()
    });
    paired(job(index, "chess", "nodes=1", &[&mock, &mock]))
}

async fn arbiter_serving(cache: &Path, serve: impl Fn(String) -> String) -> Arbiter {
    let arbiter = Arbiter::of(Programs {
        bundles: BundlePolicy::Download { cache: cache.into() },
        ..programs(&[])
    })
    .await;
    let files = contents()
        .map(|(_, content)| (blake3::hash(content.as_bytes()).to_string(), serve(content).into()));
    arbiter.files.lock().unwrap().extend(files);
    arbiter
}

#[tokio::test]
async fn two_workers_share_a_cache_and_neither_fetches_a_file_twice() {
    let cache = TempDir::new().unwrap();
    let worker = async || {
        let mut arbiter = arbiter_serving(cache.path(), |content| content).await;
        for index in [0, 2] {
            assert_eq!(arbiter.play(&bundled_job(index)).await[0].faults, []);
        }
    };
    tokio::join!(worker(), worker());
    assert_eq!(
        ["bundles", "files"].map(|part| cache.path().join(part).read_dir().unwrap().count()),
        [1, 2]
    );
}

#[tokio::test]
async fn a_file_with_the_wrong_hash_fails_the_job_and_is_not_kept() {
    let cache = TempDir::new().unwrap();
    let mut arbiter = arbiter_serving(cache.path(), |content| content + "damage").await;
    arbiter.assign(&bundled_job(0)).await;
    assert!(arbiter.failure().await.starts_with(r#"engine "bot": cannot fetch "bot""#));
    assert_eq!(cache.path().join("files").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_worker_that_refuses_bundles_says_how_to_allow_them() {
    let mut arbiter =
        Arbiter::of(Programs { bundles: BundlePolicy::Refuse, ..programs(&[]) }).await;
    arbiter.assign(&bundled_job(0)).await;
    assert!(arbiter.failure().await.contains("--no-sandbox"));
}

#[tokio::test]
async fn a_full_cache_loses_old_programs_and_keeps_the_one_in_use() {
    let cache = TempDir::new().unwrap();
    let old = cache.path().join("bundles").join("0".repeat(64));
    std::fs::create_dir_all(&old).unwrap();
    std::fs::write(old.join("bot"), "old").unwrap();
    let bundles = BundlePolicy::Download { cache: cache.path().into() };
    let mut settings = WorkerSettings::new("test".into(), 1, Programs { bundles, ..programs(&[]) });
    settings.cache_mb = 0;
    let mut arbiter = Arbiter::running(settings).await;
    let files =
        contents().map(|(_, text)| (blake3::hash(text.as_bytes()).to_string(), text.into()));
    arbiter.files.lock().unwrap().extend(files);
    for index in [0, 2] {
        assert_eq!(arbiter.play(&bundled_job(index)).await[0].faults, []);
    }
    assert!(!old.exists());
}
