//! Having Landlock enforce what a program may read and write.

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus,
    Scope, make_bitflags, path_beneath_rules,
};

use super::LauncherError;
use crate::sandbox::system::paths::AllowedPaths;

/// An older kernel enforces the part that it knows. The supervisor covers the rest.
const NEWEST_ABI: ABI = ABI::V6;

pub fn restrict(paths: &AllowedPaths) -> Result<(), LauncherError> {
    match enforce(paths) {
        Ok(RulesetStatus::NotEnforced) => Err(LauncherError::NoLandlock),
        Ok(_) => Ok(()),
        Err(cause) => Err(LauncherError::Landlock(cause.into())),
    }
}

fn enforce(paths: &AllowedPaths) -> Result<RulesetStatus, RulesetError> {
    let all_but_devices = AccessFs::from_all(NEWEST_ABI)
        & !make_bitflags!(AccessFs::{MakeChar | MakeBlock | IoctlDev});
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .scope(Scope::from_all(NEWEST_ABI))?
        .create()?
        .add_rules(path_beneath_rules(&paths.readable, AccessFs::from_read(NEWEST_ABI)))?
        .add_rules(path_beneath_rules(&paths.writable, all_but_devices))?
        .add_rules(path_beneath_rules(
            ["/dev/null"],
            make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate}),
        ))?
        .restrict_self()?;
    Ok(status.ruleset)
}
