//! Why the arbiter turns a request down. `api` gives each class of error its gRPC code.

use std::io;

use rookery_files::OpeningError;
use rookery_proto::time;
use rookery_proto::v1::{Admission, State};
use rookery_rules::{MoveError, SanError, Seat};
use rookery_tournament::{ContentHash, EngineRef, RefusedChange, TournamentId};

use crate::logic::outage::Outage;
use crate::model::role::{Permission, Role};
use crate::storage::{files::UploadError, store::StoreError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of another crate, whose message is passed on.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(transparent)]
    Unauthenticated(#[from] Unauthenticated),
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    #[error(transparent)]
    Conflict(#[from] Conflict),
    #[error(transparent)]
    Busy(#[from] Busy),
    #[error(transparent)]
    Upload(#[from] UploadError),
    #[error("the arbiter is shutting down")]
    ShuttingDown,
    #[error(transparent)]
    Outage(#[from] Outage),
    #[error("the arbiter's store failed: {0}")]
    Store(#[from] StoreError),
    #[error("the arbiter failed: {0}")]
    System(#[from] io::Error),
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::System(error.into())
    }
}

/// Wraps an error that says what is wrong with a request.
pub fn invalid(cause: impl Into<Cause>) -> Error {
    Invalid::Other(cause.into()).into()
}

/// Like [`invalid`], and names the part of the request that is wrong.
pub fn invalid_in(part: impl ToString, cause: impl Into<Cause>) -> Error {
    Invalid::Part(part.to_string(), cause.into()).into()
}

/// The request itself is wrong.
#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("a tune needs at least one parameter")]
    NoParameters,
    #[error(transparent)]
    Other(Cause),
    #[error("{0}: {1}")]
    Part(String, Cause),
    #[error("configuration {0:?}: {1}")]
    Openings(String, OpeningError),
    #[error("engine {engine:?}: no built-in bot is called {bot:?}")]
    UnknownBuiltin { engine: String, bot: String },
    #[error("engine {engine:?} plays only {}; add one of them to `configurations`", plays.join(", "))]
    NoSharedConfiguration { engine: String, plays: Vec<String> },
    #[error("a tournament can be set to running, paused or cancelled")]
    WantedState,
    #[error("the tournament has no {kind} called {name:.200?}")]
    NotInTournament { kind: &'static str, name: String },
    #[error("no game ends by {0:.200?}")]
    Termination(String),
    #[error(
        "{0:.64?} is no signature; give at least 12 digits of the one that `rookery board check` prints"
    )]
    Signature(String),
    #[error("{0}")]
    Anchor(String),
    #[error("the file is past the limit of 32 GiB; split it or pack it")]
    ImportTooLarge,
    #[error(
        "an account's name is 1 to 64 ASCII letters, digits or any of -_.@+, and starts with a letter or digit, unlike {0:?}"
    )]
    TokenName(String),
    #[error("a network's name is one line of 1 to 200 bytes")]
    NetworkName,
    #[error("the name {0:?} is kept for the role {1}; choose another")]
    ReservedName(String, Role),
    #[error("{0} has a token in it, which would reach every worker; take the token out")]
    TokenInUpload(String),
    #[error(
        "a display name is one line of 1 to 60 characters, with no @; everyone can see it, so it is no e-mail address"
    )]
    DisplayName,
    #[error("a password has from 8 to 1,000 characters")]
    Password,
    #[error("the old password is wrong")]
    OldPassword,
    #[error("{0} is one line of 1 to {1} characters")]
    Line(&'static str, usize),
    #[error("no contest that is still open has this code; check it with the organiser")]
    JoinCode,
    #[error("no team has this code; ask a member for the one on their account's page")]
    TeamCode,
    #[error("give either a new team's name or a team's code")]
    TeamNameOrCode,
    #[error("a worker has a token and no password")]
    WorkerAccount,
    #[error("the file is larger than 128 MiB; the command line takes up to 512 MiB")]
    UploadTooLarge,
    #[error("to confirm, give the tournament's name, which is {0:?}")]
    Confirmation(String),
    // Programs read the word before the colon in each of the next six messages.
    #[error("wrong-secret: no seat of this game has that secret; use your whole link")]
    WrongSecret,
    #[error("not-your-turn: seat {0} is to move")]
    NotYourTurn(Seat),
    #[error("{reason}: {text:?} cannot be played")]
    IllegalMove { reason: MoveError, text: String },
    #[error("san: {text:?} is {cause}")]
    IllegalSan { cause: SanError, text: String },
    #[error("{}: the game has ended", MoveError::GameOver)]
    GameOver,
    #[error("{}: your seats are already out", MoveError::GameOver)]
    SeatsOut,
    #[error("it offers more than one step")]
    SeveralSteps,
    #[error("it acts for a person")]
    StepForPerson,
}

#[derive(Debug, thiserror::Error)]
pub enum NotFound {
    #[error("no tournament has the id {0}; `rookery tournament list` shows them")]
    Tournament(TournamentId),
    #[error(
        "this link has been used, has expired, or has been replaced; ask an organiser for another"
    )]
    Link,
    #[error("no account is called {0:.100?}")]
    Account(String),
    #[error("you have no token called {0:.100?}")]
    OwnToken(String),
    #[error("no repository is listed as {0:.100?}; an admin lists them")]
    Repository(String),
    #[error("no test has the id {0}")]
    Test(TournamentId),
    #[error("you have no network called {0:.200?}; `rookery network list` shows yours")]
    Network(String),
    #[error("game {} is not stored", .0.saturating_add(1))]
    Game(u64),
    #[error(
        "game {} has no crash, stall or illegal move with a dialogue that you may see; `rookery tournament games ID --ending crash` lists crashes",
        .0.saturating_add(1)
    )]
    Forfeit(u64),
    #[error("no game with people has the id {0}; check the link")]
    GameWithPeople(TournamentId),
    #[error("no bot is registered as {0}; `rookery engine list` shows them")]
    Bot(EngineRef),
    #[error("no tournament has an engine called {0:.200?}")]
    Engine(String),
    #[error("no tournament has a board with the signature {0:.64?}")]
    Signature(String),
    #[error("no rating list is called {0:.100?}")]
    List(String),
    #[error("no token has the name {0:?}; `rookery token list` shows them")]
    Token(String),
    #[error("no worker is called {0:?}; `rookery workers list` shows them")]
    Worker(String),
    #[error("no worker is called {name:?}; did you mean {nearest:?}?")]
    MisspeltWorker { name: String, nearest: String },
    #[error("the arbiter cannot open the file {0}: it was never uploaded, or has been removed")]
    File(ContentHash),
}

/// The caller has no token that works.
#[derive(Debug, thiserror::Error)]
pub enum Unauthenticated {
    #[error("this needs {}: {}", .0.describe().0, .0.describe().1)]
    NoToken(Permission),
    #[error("the arbiter does not know this token, or it has been revoked: {}", .0.describe().1)]
    UnknownToken(Permission),
    #[error("the token has been revoked; ask the admin for another")]
    Revoked,
    #[error(
        "the name or the password is wrong; if you have lost the password, ask an organiser for a link"
    )]
    WrongPassword,
}

/// The caller may not do this.
#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error("this needs {}, and yours has the role {role}: {}", required.describe().0, required.describe().1)]
    Role { required: Permission, role: Role },
    #[error("the worker {0:?} is barred; an admin can let it back in with `rookery workers unbar`")]
    Barred(String),
    #[error(
        "an author runs only tunes, datagens, and round-robins and SPRTs of two engines; ask an organiser to run this one"
    )]
    Format,
    #[error("an organiser manages only authors and readers; ask an admin")]
    OthersAccount,
    #[error(
        "only an admin gets a link that signs in without a password, and only for their own account"
    )]
    SignInLink,
    #[error(
        "this contest has a join code; give it on the contest's page, or with `rookery account join CODE`"
    )]
    NotAMember,
    #[error("an author's tournament has a `priority` of at most 0; lower it")]
    Priority,
    #[error("engine {0:?}: an author may not give `init` to a built-in bot; use `options`")]
    InitForBuiltin(String),
    #[error("tournament {0} is not yours, and an author changes only their own; ask an organiser")]
    OthersTournament(TournamentId),
    #[error(
        "{bot} belongs to {owner:?}; an author enters, retires and challenges with only their own bots"
    )]
    OthersBot { bot: String, owner: String },
    #[error("{bot} belongs to {owner:?}; drop its `options` and `init`, which only they may set")]
    OthersOptions { bot: String, owner: String },
    #[error("the name {name} belongs to {owner:?}; choose another name")]
    OthersName { name: EngineRef, owner: String },
}

/// The request does not fit what is stored, or is past a quota.
#[derive(Debug, thiserror::Error)]
pub enum Conflict {
    #[error(transparent)]
    Edit(RefusedChange),
    #[error("tournament {0}: {1}")]
    Entry(TournamentId, Cause),
    #[error("the contest opens at {}", time(*.0))]
    NotOpenYet(i64),
    #[error("the contest closed at {}, and takes nothing after its deadline", time(*.0))]
    Closed(i64),
    #[error("the contest's limit is {limit} uploads in 24 hours; your next is possible at {}", time(*next_ms))]
    DailyUploads { limit: u32, next_ms: i64 },
    #[error("your quota is {0} challenges in 24 hours; try again later")]
    DailyChallenges(u64),
    #[error("tournament {0} is not a contest")]
    NotAContest(TournamentId),
    #[error(
        "a contest needs an arbiter that people can upload to; start `rookery arbiter`, and use `rookery tournament submit`"
    )]
    LocalContest,
    #[error("a test's stage, an admission or a game with people can be cancelled, but not deleted")]
    NotDeletable,
    #[error(
        "an import cannot be edited; delete it, or exclude an entry with `rookery ratings exclude`"
    )]
    EditOfImport,
    #[error("the name {0:?} is taken; if it is yours, sign in first")]
    NameTaken(String),
    #[error(
        "the account {0:?} exists, with the role {1}; change its role on its page, or invite another address"
    )]
    OtherRole(String, Role),
    #[error("the deadline {} has passed; to close the contest now, give the present time", time(*.0))]
    PastDeadline(i64),
    #[error(
        "a team cannot change between the deadline of a contest that it has entered and the start of the final"
    )]
    TeamIsFixed,
    #[error("a team is called {0:?} already; choose another name, or ask a member for its code")]
    TeamTaken(String),
    #[error("you are in a team already; leave it first")]
    InATeam,
    #[error("you have a token called {0:?} already; revoke it, or choose another label")]
    LabelTaken(String),
    #[error("the limit of {0} {1} has been reached")]
    Limit(usize, &'static str),
    #[error("you cannot change your own role or disable yourself; ask another admin")]
    OwnRole,
    #[error("the account {0:?} is disabled; enable it first")]
    Disabled(String),
    #[error("the tournament is already {}", .0.word())]
    AlreadyEnded(State),
    #[error("the tournament is cancelled, which is final; submit it again")]
    EditOfCancelled,
    #[error("a game with people cannot be edited; start another")]
    EditOfGameWithPeople,
    #[error(
        "tournament {0} is not a ladder; its organiser can add a bot to its file, as `registered`"
    )]
    NotALadder(TournamentId),
    #[error("tournament {0} is cancelled; `rookery tournament list` shows the others")]
    CancelledLadder(TournamentId),
    #[error("{bot} is {}, and only an admitted version plays; see `rookery engine show {bot}`", admission.word())]
    NotAdmitted { bot: String, admission: Admission },
    #[error("engine {engine:?}: upload {path:?} first")]
    MissingFile { engine: String, path: String },
    #[error("configuration {0:?}: upload its book first")]
    MissingBook(String),
    #[error("engine {0:?}: its files are past the upload limit of 512 MiB")]
    EngineTooLarge(String),
    #[error("{what} is {asked}, and an author's quota is {quota}; lower it, or ask an organiser")]
    SettingQuota { what: String, asked: u64, quota: u64 },
    #[error(
        "an author's quota of unfinished tournaments is {0}; wait for one of yours, or end it with `rookery tournament cancel ID`"
    )]
    TournamentQuota(u64),
    #[error(
        "your unfinished tournaments would have {games} games, and an author's quota is {quota}; ask for fewer rounds, games or positions, or cancel another"
    )]
    GameQuota { games: u64, quota: u64 },
    #[error("the upload is past an author's quota of {} MiB, of which you have {left} bytes left; cancel a tournament of yours, or ask the admin to raise --author-upload-mb", quota >> 20)]
    UploadQuota { quota: u64, left: u64 },
    #[error("this is past your quota of {} MiB of files; ask the admin", .0 >> 20)]
    FileQuota(u64),
    #[error("an account names at most {0} networks; remove one with `rookery network remove`")]
    NetworkQuota(usize),
    #[error("this is past your quota of {0} versions; ask the admin")]
    VersionQuota(usize),
    #[error("an author may have {0} games going at once; finish or resign one")]
    OwnOpenGames(usize),
    #[error("{0} games with people are going, which is the limit; try again later")]
    OpenGames(usize),
    #[error(
        "{0:?} has a token already; to replace it, run `rookery token revoke {0}`, and then add --existing-account"
    )]
    HasToken(String),
    #[error("no account is called {0:?}; fix the name, or drop --existing-account")]
    NoAccount(String),
    #[error(
        "the account {0:?} exists, and owns bots, files or tournaments, or belongs to a person; add --existing-account to hand them to this token's holder, or choose another name"
    )]
    AccountExists(String),
    #[error("the arbiter is at its limit of {0} tokens; revoke some")]
    TooManyTokens(usize),
    #[error("{0:?} is the last admin; first make another with `rookery token create --role admin`")]
    LastAdmin(String),
}

/// The same request may succeed later.
#[derive(Debug, thiserror::Error)]
pub enum Busy {
    #[error(
        "other ratings are being worked out for readers; try again in a moment, or read a saved list"
    )]
    Fits,
    #[error(
        "this token is past the arbiter's limit of {0} calls a second; slow down, and try again"
    )]
    TokenRate(u32),
    #[error(
        "this address is past the arbiter's limit of {0} calls a second; slow down, and try again"
    )]
    AddressRate(u32),
    #[error("there have been too many wrong guesses; try again in 15 minutes")]
    Guesses,
    #[error("{0} spectators are watching; try later")]
    Spectators(usize),
    #[error("this link is open in {0} places; close one, or watch without its secret")]
    LinkInUse(usize),
    #[error(
        "{0} of your versions are awaiting admission, which is the limit; try again when one has its verdict"
    )]
    OwnAdmissions(usize),
    #[error(
        "{0} versions are awaiting admission, which is the limit; try again when one has its verdict"
    )]
    Admissions(usize),
    #[error("the same version has just been submitted")]
    SameSubmission,
    #[error("another arbiter has just started this list's gauntlet")]
    GauntletStarted,
}
