//! Whom to trust over `https://`, and what to say when that fails.

use std::{error::Error, io, path::Path, time::Duration};

use rustls::{
    CertificateError, InvalidMessage, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use crate::ClientError;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Trusts the certificates in the file `ca`, or else the system's.
pub(crate) fn secure(endpoint: Endpoint, ca: Option<&Path>) -> Result<Endpoint, ClientError> {
    let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
    let config = ClientTlsConfig::new().domain_name(host).timeout(HANDSHAKE_TIMEOUT);
    let config = match ca {
        Some(path) => config.ca_certificate(authority(path).map_err(|cause| {
            ClientError::BadSetting(format!(
                "--tls-ca {}: {cause}; name a PEM file with the certificate that signed the arbiter's",
                path.display()
            ))
        })?),
        None => config.with_native_roots(),
    };
    endpoint.tls_config(config).map_err(|error| {
        let cause = error.source().unwrap_or(&error);
        ClientError::BadSetting(format!(
            "cannot set up TLS: {cause}; check the address and --tls-ca"
        ))
    })
}

fn authority(path: &Path) -> Result<Certificate, Box<dyn Error>> {
    const MAX_PEM_BYTES: u64 = 4 << 20;
    let pem = rookery_text::read(path, MAX_PEM_BYTES)?;
    let certificates =
        CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    let certificates = certificates.map_err(|_| "its PEM is damaged")?;
    match RootCertStore::empty().add_parsable_certificates(certificates) {
        (0, _) => Err("it holds no certificate".into()),
        _ => Ok(Certificate::from_pem(pem)),
    }
}

/// The cause and hint of a failed handshake, if trying again would not help.
pub(crate) fn lasting_failure(error: &(dyn Error + 'static)) -> Option<String> {
    // An `io::Error` does not give what it wraps as its source.
    let mut error = error;
    while let Some(wrapper) = error.downcast_ref::<io::Error>() {
        error = wrapper.get_ref()?;
    }
    Some(match error.downcast_ref()? {
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => "its certificate is not signed by an authority that is trusted here; name that authority's certificate with --tls-ca FILE".into(),
        rustls::Error::InvalidCertificate(cause @ CertificateError::Other(_)) => format!(
            "its certificate cannot be used ({cause}); a server's needs `basicConstraints=CA:FALSE`, even if it is self-signed"
        ),
        rustls::Error::InvalidCertificate(cause) => format!(
            "its certificate is not valid ({cause}); use a name that it lists, or give the arbiter a new one"
        ),
        rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => {
            "it does not speak TLS; write its address as http://HOST:PORT, or start it with --tls-cert".into()
        }
        _ => return None,
    })
}
