//! Reading a database's URL, as PostgreSQL's own client reads it.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::tls::{TlsSettings, Verification};
use crate::pem::PemError;

const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection is probed after this much silence, and given up after `NETWORK_TIMEOUT` without an answer.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(2);
const NETWORK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum BadDatabaseUrl {
    #[error(
        "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, or leave it out to use SQLite"
    )]
    NotPostgres,
    #[error("in a name, a password or a parameter, write `@` as %40 and `?` as %3F")]
    UnescapedPassword,
    #[error("{}", .0.source().unwrap_or(.0))]
    Parameter(tokio_postgres::Error),
    #[error("it names no host; for a Unix socket, end it with ?host=/var/run/postgresql")]
    NoHost,
    #[error("sslmode is one of disable, prefer, require, verify-ca and verify-full")]
    SslMode,
    #[error("sslcert and sslkey go together")]
    HalfAnIdentity,
    #[error("{}: {}", .0.display(), .1)]
    Pem(PathBuf, PemError),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
}

pub fn parse(url: &str) -> Result<(Config, ClientConfig), BadDatabaseUrl> {
    let url = url.trim();
    if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
        return Err(BadDatabaseUrl::NotPostgres);
    }
    let (credentials, rest) = url.split_at(url.find('@').unwrap_or(0));
    // With an `@` in a password or a parameter, what follows would be taken for the host, and shown.
    let is_in_a_parameter =
        credentials.split_once('?').is_some_and(|(_, query)| query.contains('='));
    if is_in_a_parameter || rest.matches('@').count() > 1 {
        return Err(BadDatabaseUrl::UnescapedPassword);
    }
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    // `tokio-postgres` knows neither the files for TLS nor the modes that verify.
    let (mut tls, mut mode, mut others) = (TlsSettings::default(), None, Vec::new());
    let mut trusts_the_system = false;
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match key {
            "sslmode" => mode = Some(value),
            "sslrootcert" if value == "system" => trusts_the_system = true,
            "sslrootcert" => tls.authority = Some(value.into()),
            "sslcert" => tls.certificate = Some(value.into()),
            "sslkey" => tls.key = Some(value.into()),
            _ => others.push(parameter),
        }
    }
    let plain = format!("{credentials}{place}?{}", others.join("&"));
    let mut config: Config = plain.parse().map_err(BadDatabaseUrl::Parameter)?;
    if config.get_hosts().is_empty() {
        return Err(BadDatabaseUrl::NoHost);
    }
    let if_authority_is_named = tls.authority.as_ref().map(|_| Verification::Authority);
    let (mode, verification) = match mode.as_deref().unwrap_or("prefer") {
        // Anyone can get a certificate from a public authority, so only its name proves anything.
        "prefer" | "require" if trusts_the_system => {
            (SslMode::Require, Some(Verification::AuthorityAndName))
        }
        "disable" => (SslMode::Disable, None),
        "prefer" => (SslMode::Prefer, if_authority_is_named),
        "require" => (SslMode::Require, if_authority_is_named),
        "verify-ca" => (SslMode::Require, Some(Verification::Authority)),
        "verify-full" => (SslMode::Require, Some(Verification::AuthorityAndName)),
        _ => return Err(BadDatabaseUrl::SslMode),
    };
    config.ssl_mode(mode);
    fill_in_defaults(&mut config);
    Ok((config, tls.client_config(verification)?))
}

fn fill_in_defaults(config: &mut Config) {
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_hosts().len() > 1 {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    config.application_name("rookery").tcp_user_timeout(NETWORK_TIMEOUT);
    config.keepalives_idle(KEEPALIVE_INTERVAL).keepalives_interval(KEEPALIVE_INTERVAL);
}

/// The hosts and ports, which is all of a URL that messages show.
pub fn address(config: &Config) -> String {
    let ports = config.get_ports();
    let show = |(position, host): (usize, &Host)| {
        let port = ports.get(position).or(ports.first()).unwrap_or(&DEFAULT_PORT);
        match host {
            Host::Tcp(name) => format!("{name}:{port}"),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        }
    };
    config.get_hosts().iter().enumerate().map(show).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_as_psql_reads_it() {
        let url = " postgresql://ada:p?w%40@a,b:7/arena?sslmode=require&connect_timeout=9\n";
        let (config, _) = parse(url).unwrap();
        assert_eq!(
            (config.get_password(), config.get_dbname()),
            (Some(&b"p?w@"[..]), Some("arena"))
        );
        assert_eq!((config.get_ssl_mode(), &*address(&config)), (SslMode::Require, "a:5432, b:7"));
        assert_eq!(config.get_connect_timeout(), Some(&Duration::from_secs(9)));
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, words) in [
            ("mysql://u:secret@h/d", "postgres://USER"),
            ("postgres://u:se@secret@h/d", "%40"),
            ("postgres://h/d?user=me@corp&password=secret", "%40"),
            ("postgres://u:secret/d", "port"),
            ("postgres://u:secret@/d", "no host"),
            ("postgres://u:secret@h/d?sslmode=yes", "verify-full"),
            ("postgres://u:secret@h/d?colour=red", "colour"),
            ("postgres://u:secret@h/d?sslrootcert=/no%20such.pem", "/no such.pem"),
        ] {
            let message = parse(url).unwrap_err().to_string();
            assert!(message.contains(words) && !message.contains("secret"), "{url}: {message}");
        }
    }
}
