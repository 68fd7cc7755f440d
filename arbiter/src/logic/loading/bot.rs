//! A bot that is uploaded as one file.

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use rookery_files::load_bot;
use rookery_os::path::PathExt;
use rookery_proto::v1::UploadBotRequest;
use rookery_tournament::{EngineRef, EngineSettings};

use super::{Loader, ReceivedFile, parts_of, run_with_permit};
use crate::logic::error::{Result, invalid};
use crate::logic::registry::Submission;
use crate::logic::tokens::Caller;
use crate::storage::store::now_ms;

impl Loader {
    /// Returns the version's label.
    pub async fn bot(
        self,
        caller: Caller,
        request: UploadBotRequest,
        data: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<String> {
        let name = request.name.trim().parse::<EngineRef>().map_err(invalid)?.to_string();
        let ladder = request.enter.as_deref().map(str::parse).transpose().map_err(invalid)?;
        self.registry.check_entry(&caller, ladder).await?;
        // Taken before the permit to unpack, so that an author's slow upload cannot hold up other people's.
        let (caller, one_at_a_time) = caller.lock_uploads().await;
        let file = ReceivedFile::receive(&request.file_name, data).await?;
        // In a task of its own, so that an upload that has arrived counts even if its sender hangs up.
        let task = tokio::spawn(async move {
            let _one_at_a_time = one_at_a_time;
            let entry = self.registry.receive_entry(&caller, ladder, now_ms()).await?;
            let submit = async {
                let (path, folder) = (file.path.clone(), file.folder.path().real_path()?);
                let flags =
                    EngineSettings { legal_moves: request.legal_moves, ..Default::default() };
                let load = move || {
                    load_bot(&path, &name, None, &flags)
                        .map_err(|error| invalid(error.within(&folder)))
                };
                let (bot, _permit) = run_with_permit(&self.unpacking, load).await?;
                let (paths, sizes): (Vec<_>, Vec<_>) = bot.sources.iter().cloned().unzip();
                let mut submission = Submission::new(caller, bot.engine.clone(), &sizes, ladder)?;
                submission.entry = entry;
                let data = stream::iter(paths).then(parts_of).try_flatten();
                Ok(self
                    .registry
                    .clone()
                    .submit(submission, data, &self.uploads.tokens)
                    .await?
                    .label())
            };
            self.registry.drop_entry_on_error(entry, submit).await
        });
        task.await?
    }
}
