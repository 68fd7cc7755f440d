//! Compiles the `.proto` files with `protox`, so that building needs no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

/// The files whose messages are also the requests and answers of the JSON API.
const ALSO_JSON: [&str; 3] =
    ["rookery/v1/account.proto", "rookery/v1/arena.proto", "rookery/v1/ratings.proto"];
const ALSO_JSON_MESSAGES: [&str; 10] = [
    "BarWorkerRequest",
    "BarWorkerResponse",
    "CreateTokenRequest",
    "CreateTokenResponse",
    "EnterEngineRequest",
    "RetireEngineRequest",
    "RevokeTokenRequest",
    "RevokeTokenResponse",
    "UnbarWorkerRequest",
    "UnbarWorkerResponse",
];
const JSON_ATTRIBUTES: &str = "#[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)] #[serde(default, deny_unknown_fields)]";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rookery");
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files([
        "rookery/v1/arbiter.proto",
        "rookery/v1/browse.proto",
        "rookery/v1/live.proto",
        "rookery/v1/play.proto",
        "rookery/v1/registry.proto",
        "rookery/v1/worker.proto",
    ])?;
    compiler.open_files(ALSO_JSON)?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptor.bin"), compiler.encode_file_descriptor_set())?;
    let descriptors = compiler.file_descriptor_set();
    let mut builder =
        tonic_prost_build::configure().btree_map(".").boxed(".rookery.v1.Thought.details");
    let json_files = descriptors.file.iter().filter(|file| ALSO_JSON.contains(&file.name()));
    for name in json_files
        .flat_map(|file| &file.message_type)
        .map(|message| message.name())
        .chain(ALSO_JSON_MESSAGES)
    {
        builder = builder.message_attribute(format!(".rookery.v1.{name}"), JSON_ATTRIBUTES);
    }
    // Over HTTP, a session goes in a cookie that scripts cannot read, and a file is the request's body.
    for field in [
        "SignInResponse.session",
        "UseLinkResponse.session",
        "JoinResponse.session",
        "ImportGamesRequest.data",
        "UploadBotRequest.data",
        "UploadTournamentRequest.data",
    ] {
        builder = builder.field_attribute(format!(".rookery.v1.{field}"), "#[serde(skip)]");
    }
    builder.compile_fds(descriptors)?;
    Ok(())
}
