//! Checking PostgreSQL's certificate as far as the URL's `sslmode` asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::url::BadDatabaseUrl;
use crate::pem::{read_certificates, read_key};

/// The PEM files that a URL names.
#[derive(Default)]
pub struct TlsSettings {
    /// Without one, the system's authorities are trusted.
    pub authority: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verification {
    Authority,
    AuthorityAndName,
}

#[derive(Debug)]
struct Verifier {
    /// With `None`, the connection is encrypted but any certificate will do.
    verification: Option<Verification>,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl TlsSettings {
    pub fn client_config(
        &self,
        verification: Option<Verification>,
    ) -> Result<ClientConfig, BadDatabaseUrl> {
        let trusted = match (&self.authority, verification) {
            (_, None) => Vec::new(),
            (Some(path), _) => certificates(path)?,
            (None, _) => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        #[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, but builds anywhere")]
        let provider = rustls::crypto::ring::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Arc::new(Verifier { verification, trusted, roots, algorithms });
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        match (&self.certificate, &self.key) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate), Some(path)) => {
                let key =
                    read_key(path).map_err(|cause| BadDatabaseUrl::Pem(path.clone(), cause))?;
                Ok(builder.with_client_auth_cert(certificates(certificate)?, key)?)
            }
            _ => Err(BadDatabaseUrl::HalfAnIdentity),
        }
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, BadDatabaseUrl> {
    Ok(read_certificates(path).map_err(|cause| BadDatabaseUrl::Pem(path.to_owned(), cause))?.1)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(verification) = self.verification else {
            return Ok(ServerCertVerified::assertion());
        };
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed certificate is usually marked as an authority, and rustls refuses those in a server.
        if !self.trusted.contains(certificate) {
            let (roots, algorithms) = (&self.roots, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
        }
        if verification == Verification::AuthorityAndName {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
