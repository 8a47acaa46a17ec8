//! `karajan mcp`: the commands as tools of the Model Context Protocol, on stdin and stdout.
//!
//! Each call runs this same program as a child, so a tool does just what its command does, and one
//! call can be stopped without the others. Start with `tools.rs`. Only this file is async.

mod child;
mod run_tools;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::RwLock;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::context;
use crate::error::{Error, Result};
use crate::process;
use child::ToolCallContext;

/// How often progress is repeated during a silence. Many clients give up on a call that is silent
/// for a minute, and a coder takes longer.
const HEARTBEAT: Duration = Duration::from_secs(15);
const SIGNAL_POLL: Duration = Duration::from_millis(100);

const INSTRUCTIONS: &str = "Karajan accepts a change only when it has seen its tests fail without \
    the change and pass with it. Call `verify` on your own work before you say that it is done.";

/// Serves the tools until the client leaves or a signal comes, and then waits for their children.
pub fn serve() -> Result<()> {
    process::listen_for_interrupts()?;
    let open_calls = Arc::new(RwLock::new(()));
    let server = McpServer { dir: context::current_dir()?, open_calls: open_calls.clone() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let result = runtime.block_on(async {
        let result = tokio::select! {
            result = server.serve_stdio() => result,
            result = interrupt() => result,
        };
        let _no_call_is_left = open_calls.write().await;
        result
    });
    // A read of stdin cannot be cancelled, so it must not be waited for.
    runtime.shutdown_background();
    result
}

/// Waits for a signal, and then fails with it.
async fn interrupt() -> Result<()> {
    loop {
        process::check_interrupt()?;
        tokio::time::sleep(SIGNAL_POLL).await;
    }
}

/// The MCP server for the project in one folder.
struct McpServer {
    dir: PathBuf,
    /// The lock that each tool call holds for reading until its last process is gone.
    open_calls: Arc<RwLock<()>>,
}

impl McpServer {
    async fn serve_stdio(self) -> Result<()> {
        match self.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Ok(service) => service.waiting().await.map(drop).map_err(Error::failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::usage(
                format!("the MCP handshake failed: {error}"),
                "have an MCP client start `karajan mcp` as a stdio server",
            )),
        }
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("karajan", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::offered().map(|tool| tool.listing).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::offered().find(|tool| tool.listing.name == request.name);
        let tool = tool.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool named `{}`", request.name), None)
        })?;
        let (progress, lines) = unbounded_channel();
        let (dir, cancellation) = (self.dir.clone(), context.ct.clone());
        let share = self.open_calls.clone().read_owned().await;
        let work = tokio::task::spawn_blocking(move || {
            let _share = share;
            let call = ToolCallContext {
                dir: &dir,
                is_cancelled: &|| cancellation.is_cancelled(),
                on_progress: &|line| drop(progress.send(line)),
            };
            tool.call(request.arguments.unwrap_or_default(), &call)
        });
        relay(lines, &context).await;
        work.await.map(Into::into).map_err(|it| ErrorData::internal_error(it.to_string(), None))
    }
}

/// Tells the client each line, if it asked for progress, and the last one again during a silence.
async fn relay(mut lines: UnboundedReceiver<String>, context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let mut last = String::new();
    for count in 1_u32.. {
        match tokio::time::timeout(HEARTBEAT, lines.recv()).await {
            Ok(Some(line)) => last = line,
            Ok(None) => return,
            Err(_) => {}
        }
        let progress = ProgressNotificationParam::new(token.clone(), count.into());
        if context.ct.is_cancelled()
            || context.peer.notify_progress(progress.with_message(&last)).await.is_err()
        {
            return;
        }
    }
}
