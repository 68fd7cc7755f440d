//! `rookery arbiter`: serving a cluster.

use std::{path::PathBuf, time::Duration};

use ipnet::IpNet;
use rookery_arbiter::{Arbiter, Quotas, Settings, TlsFiles};

use crate::connection::{DEFAULT_ADDRESS, DEFAULT_DATA};
use crate::runtime::stop_token;
use crate::serving::{Address, DASHBOARD};
use crate::{Result, parsers};

/// Schedule, check and store the games of a cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery arbiter --redis redis://127.0.0.1:6379")]
pub struct Arguments {
    /// Where to serve gRPC and HTTP
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// The folder for games, programs and tokens; with --database, for the first tokens and a cache
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Store everything in this PostgreSQL database, which several arbiters can share: postgres://USER:PASSWORD@HOST:PORT/NAME
    #[arg(long, value_name = "URL", env = "ROOKERY_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Queue jobs in this Redis, instead of in the process: redis://[:PASSWORD@]HOST:PORT, or rediss:// for TLS
    #[arg(long, value_name = "URL", env = "ROOKERY_REDIS", hide_env_values = true)]
    redis: Option<String>,
    /// Trust the certificates in this PEM file for rediss://, instead of the system's
    #[arg(long, value_name = "FILE", requires = "redis")]
    redis_ca: Option<PathBuf>,
    /// How long a silent worker keeps its jobs
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = parsers::lease)]
    lease: Duration,
    /// Require a token for reading too
    #[arg(long)]
    private: bool,
    /// Serve only TLS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM file of the certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond this machine without TLS, although tokens then cross the network unencrypted
    #[arg(long, conflicts_with = "tls_cert")]
    insecure: bool,
    /// Calls a second for each author, each reader, and each address with no token; 0 for any number
    #[arg(long, value_name = "N", default_value_t = Settings::RATE_LIMIT)]
    rate_limit: u32,
    /// Take callers' addresses from the X-Forwarded-For of this proxy, or of any in a network such as 10.0.0.0/8; may be repeated
    #[arg(long = "trusted-proxy", value_name = "ADDRESS", value_delimiter = ',', value_parser = parsers::network)]
    trusted_proxies: Vec<IpNet>,
    #[command(flatten)]
    quotas: QuotaFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Quotas for each author")]
struct QuotaFlags {
    /// The total size of the author's uploads
    #[arg(long, value_name = "MIB", default_value_t = Quotas::DEFAULT.bytes >> 20)]
    author_upload_mb: u64,
    /// The total number of games in the author's unfinished tournaments
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.games)]
    author_games: u64,
    /// The number of unfinished tournaments
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.tournaments)]
    author_tournaments: u64,
    /// The most time that a time control may give one player for 100 moves
    #[arg(long, value_name = "SECONDS", default_value_t = Quotas::DEFAULT.time.as_secs())]
    author_time: u64,
    /// The most threads for one engine
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.threads)]
    author_threads: u32,
    /// The most memory for one engine
    #[arg(long, value_name = "MIB", default_value_t = Quotas::DEFAULT.memory_mb)]
    author_memory_mb: u64,
    /// The most challenges in 24 hours
    #[arg(long, value_name = "N", default_value_t = Quotas::DEFAULT.challenges)]
    author_challenges: u64,
}

impl From<QuotaFlags> for Quotas {
    fn from(flags: QuotaFlags) -> Self {
        let mut quotas = Self::DEFAULT;
        quotas.bytes = flags.author_upload_mb.saturating_mul(1 << 20);
        quotas.games = flags.author_games;
        quotas.tournaments = flags.author_tournaments;
        quotas.time = Duration::from_secs(flags.author_time);
        quotas.threads = flags.author_threads;
        quotas.memory_mb = flags.author_memory_mb;
        quotas.challenges = flags.author_challenges;
        quotas
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { listen, data, redis, redis_ca, lease, insecure, .. } = arguments;
    let files = arguments.tls_cert.zip(arguments.tls_key);
    let tls = files.map(|(certificate, key)| TlsFiles { certificate, key });
    let scheme = if tls.is_some() { "https" } else { "http" };
    let hint =
        (!insecure && tls.is_none()).then_some("--tls-cert FILE --tls-key FILE, or --insecure");
    let address = Address::check("--listen", listen, hint).await?;

    let stop = stop_token()?;
    let mut settings = Settings::new(data);
    (settings.redis, settings.lease, settings.builtins) = (redis, lease, rookery_lab::builtins());
    (settings.redis_ca, settings.tls, settings.private) = (redis_ca, tls, arguments.private);
    (settings.rate_limit, settings.quotas) = (arguments.rate_limit, arguments.quotas.into());
    settings.database = arguments.database;
    settings.trusted_proxies = arguments.trusted_proxies;
    settings.dashboard = Some(DASHBOARD);
    let arbiter = Arbiter::open(settings).await?;
    let (listener, address) = address.listen().await?;
    tracing::info!("listening on {scheme}://{address}");
    if let Err(cause) = rookery_os::signals::notify_ready() {
        tracing::warn!("cannot tell systemd that the arbiter has started: {cause}");
    }
    Ok(arbiter.serve(listener, stop).await?)
}
