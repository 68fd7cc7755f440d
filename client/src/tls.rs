//! The certificates that are trusted for `https://`.

use std::{path::Path, time::Duration};

use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use crate::error::{BadCa, BadSetting};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Trusts the certificates in the file `ca`, or else the system's.
pub(crate) fn secure(endpoint: Endpoint, ca: Option<&Path>) -> Result<Endpoint, BadSetting> {
    let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
    let config = ClientTlsConfig::new().domain_name(host).timeout(HANDSHAKE_TIMEOUT);
    let config = match ca {
        Some(path) => {
            config.ca_certificate(authority(path).map_err(|it| BadSetting::Ca(path.into(), it))?)
        }
        None => config.with_native_roots(),
    };
    endpoint.tls_config(config).map_err(BadSetting::TlsSetup)
}

fn authority(path: &Path) -> Result<Certificate, BadCa> {
    const MAX_PEM_BYTES: u64 = 4 << 20;
    let pem = rookery_text::read(path, MAX_PEM_BYTES)?;
    let certificates =
        CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    let certificates = certificates.map_err(|_| BadCa::Damaged)?;
    match RootCertStore::empty().add_parsable_certificates(certificates) {
        (0, _) => Err(BadCa::Empty),
        _ => Ok(Certificate::from_pem(pem)),
    }
}
