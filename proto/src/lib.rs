//! Rookery's gRPC API: the generated code, and conversions between it and the checked types.
//!
//! A checked type becomes a message by `From`. A message comes from outside, so one that can be
//! wrong comes back by `TryFrom`, or through [`ConfigurationCache`] if it is a job or a stored game.

mod convert;
mod states;

pub use convert::{BadMessage, ConfigurationCache};

/// The messages and services of the package `rookery.v1`, documented in its `.proto` files.
#[allow(clippy::large_enum_variant, reason = "generated")]
pub mod v1 {
    tonic::include_proto!("rookery.v1");
}

/// The encoded descriptors of `rookery.v1`, for reflection.
pub const DESCRIPTOR: &[u8] = tonic::include_file_descriptor_set!("descriptor");

/// The largest message that either side accepts.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// How much of a file one message carries.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The largest file that `UploadBot` and `UploadTournament` take.
pub const MAX_UPLOAD_BYTES: u64 = 128 << 20;

/// How long a session lasts, and its cookie's name.
pub const SESSION_DAYS: i64 = 30;
pub const SESSION_COOKIE: &str = "rookery_session";

/// The header in which an arbiter tells its own services the address of their caller.
pub const ADDRESS_HEADER: &str = "x-rookery-address";

/// Formats a Unix time as RFC 3339, to the second.
pub fn time(milliseconds: i64) -> String {
    format!("{:.0}", jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}
