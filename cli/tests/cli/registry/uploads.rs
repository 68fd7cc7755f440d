//! What is refused, or cut off, leaves nothing behind.

use std::{fs, os::unix::fs::symlink};

use rookery_files::load_bot;
use rookery_proto::v1;
use rookery_proto::v1::registry_service_client::RegistryServiceClient;
use rookery_proto::v1::submit_engine_request::Part;
use tokio::{runtime::Runtime, sync::mpsc};
use tokio_stream::{Stream, StreamExt, wrappers::ReceiverStream};
use tonic::{Code, Request, Status};

use super::{BOT, MANIFEST, arena, json};
use crate::support::{Arena, ROOKERY, eventually};

fn count(arena: &Arena, folder: &str) -> usize {
    fs::read_dir(arena.folder.path(folder)).unwrap().count()
}

fn assert_nothing_is_stored(arena: &Arena) {
    eventually("nothing is staged", || {
        (count(arena, "rookery-data/files/incoming") == 0).then_some(())
    });
    assert_eq!(count(arena, "rookery-data/files"), 1, "only `incoming`");
    assert_eq!(json(arena, "list")["items"], json!([]));
}

#[test]
fn a_bad_archive_is_refused_and_leaves_nothing_on_either_side() {
    let arena = arena();
    let folder = &arena.folder;
    fs::create_dir(folder.path("tmp")).unwrap();
    folder.write("outside", "x");
    symlink("../outside", folder.path("bot/link")).unwrap();
    fs::File::create(folder.path("bot/huge")).unwrap().set_len((512 << 20) + 1).unwrap();
    let absolute = folder.path("outside").display().to_string();
    for (entry, words) in [
        ("../outside", "has `..`"),
        (&absolute, "is absolute"),
        ("link", "leads out"),
        ("huge", "512 MiB"),
    ] {
        folder
            .start_program("tar", &["-cPSzf", "bad.tgz", "-C", "bot", "bot.toml", "bot.py", entry])
            .wait()
            .ok();
        let submit = ["engine", "submit", "bad.tgz", "--name", "bad", "--arbiter", &arena.address];
        let arguments = [&["TMPDIR=tmp", ROOKERY], &submit[..]].concat();
        folder.start_program("env", &arguments).wait().fails(2, &["bad.tgz: ", words]);
        assert_eq!(count(&arena, "tmp"), 0);
    }
    assert_nothing_is_stored(&arena);
}

/// Sends just these parts, with none of the client's own checks.
fn send(
    arena: &Arena,
    parts: impl Stream<Item = Part> + Send + 'static,
) -> impl Future<Output = Result<(), Status>> + 'static {
    let address = format!("http://{}", arena.address);
    let mut request = Request::new(parts.map(|part| v1::SubmitEngineRequest { part: Some(part) }));
    let token = format!("Bearer {}", arena.folder.read("rookery-data/tokens/admin").trim());
    request.metadata_mut().insert("authorization", token.parse().unwrap());
    async {
        RegistryServiceClient::connect(address)
            .await
            .unwrap()
            .submit_engine(request)
            .await
            .map(drop)
    }
}

fn manifest(arena: &Arena) -> v1::Manifest {
    let bot = load_bot(&arena.folder.path("bot"), "mine", None, &Default::default()).unwrap();
    let sizes = vec![BOT.len() as u64, MANIFEST.len() as u64];
    v1::Manifest { engine: Some((&bot.engine).into()), sizes, enter: None }
}

#[test]
fn an_upload_whose_connection_breaks_leaves_not_even_its_whole_files() {
    let arena = arena();
    let (parts, receiver) = mpsc::channel(2);
    parts.try_send(Part::Manifest(manifest(&arena))).unwrap();
    parts.try_send(Part::Data(format!("{BOT}c").into())).unwrap();
    let runtime = Runtime::new().unwrap();
    runtime.spawn(send(&arena, ReceiverStream::new(receiver)));
    eventually("both are staged", || {
        (count(&arena, "rookery-data/files/incoming") == 2).then_some(())
    });
    drop(runtime);
    assert_nothing_is_stored(&arena);
}

#[test]
fn the_arbiter_checks_paths_sizes_and_content_itself() {
    let (arena, runtime) = (arena(), Runtime::new().unwrap());
    let whole = format!("{BOT}{MANIFEST}");
    let submit = |manifest, data: &str| {
        runtime.block_on(send(
            &arena,
            tokio_stream::iter([Part::Manifest(manifest), Part::Data(data.into())]),
        ))
    };
    let refused = |manifest, data: &str, words: &str| {
        let status = submit(manifest, data).unwrap_err();
        assert!(
            status.code() == Code::InvalidArgument && status.message().contains(words),
            "{status}"
        );
    };
    let edited = |edit: &dyn Fn(&mut v1::Engine)| {
        let mut manifest = manifest(&arena);
        edit(manifest.engine.as_mut().unwrap());
        manifest
    };
    for (path, words) in
        [("../a", "inside"), ("/a", "inside"), ("bot.py/a", "leads through"), ("a\n", "one line")]
    {
        let moved = edited(&|engine| match &mut engine.program {
            Some(v1::engine::Program::Bundle(bundle)) => bundle.files[1].path = path.into(),
            other => panic!("{other:?}"),
        });
        refused(moved, &whole, words);
    }
    refused(edited(&|engine| engine.ponder = true), &whole, "ponder");
    refused(edited(&|engine| engine.name = "../a".into()), &whole, "a-z");
    refused(v1::Manifest { sizes: vec![512 << 20, 1], ..manifest(&arena) }, &whole, "512 MiB");
    refused(v1::Manifest { sizes: vec![u64::MAX, 1], ..manifest(&arena) }, &whole, "512 MiB");
    refused(manifest(&arena), BOT, "cut off");
    refused(manifest(&arena), &format!("{whole}x"), "longer than");
    refused(manifest(&arena), &whole.replace("true", "nope"), "does not have the hash");
    assert_nothing_is_stored(&arena);

    submit(manifest(&arena), &whole).unwrap();
    assert_eq!(count(&arena, "rookery-data/files"), 3);
}
