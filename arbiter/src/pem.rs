//! Reading PEM files of certificates and keys.

use std::{io, path::Path};

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

const MAX_PEM_BYTES: u64 = 4 << 20;

/// Why a PEM file cannot be used. The parser's own errors are left out, since they may quote a key.
#[derive(Debug, thiserror::Error)]
pub enum PemError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("its PEM is damaged")]
    Damaged,
    #[error("it holds no certificate")]
    NoCertificate,
    #[error("it holds no private key")]
    NoKey,
    #[error("it is the key of another certificate")]
    WrongKey,
    #[error("it cannot be used ({0})")]
    Rejected(rustls::Error),
}

/// Returns the file's text, and its certificates, of which there is at least one.
pub fn read_certificates(path: &Path) -> Result<(Vec<u8>, Vec<CertificateDer<'static>>), PemError> {
    let pem = Vec::from(rookery_text::read(path, MAX_PEM_BYTES)?);
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if certificates.is_empty() => Err(PemError::NoCertificate),
        Ok(certificates) => Ok((pem, certificates)),
        Err(_) => Err(PemError::Damaged),
    }
}

pub fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, PemError> {
    let pem = rookery_text::read(path, MAX_PEM_BYTES)?;
    PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| PemError::NoKey)
}
