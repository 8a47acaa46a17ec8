//! The SDK's connection, made synchronous: lines go in, and lines and events come out.
//!
//! The supervisor owns the child and the clock, so nothing here waits. The SDK's futures run on the
//! caller's thread, as far as the lines so far take them.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    Implementation, InitializeRequest, NewSessionRequest, NewSessionResponse, PromptRequest,
    PromptResponse, RequestPermissionRequest, RequestPermissionResponse,
    SessionConfigOptionCategory, SessionModeState, SessionNotification, SessionUpdate,
    SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, Error, ErrorCode, Lines, Result, UntypedMessage, on_receive_notification,
    on_receive_request,
};
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use futures::{StreamExt, future, sink};
use serde_json::json;

/// The protocol leaves the modes' names to each agent. These are the usual ones for a mode that asks.
const CAREFUL_MODES: [&str; 2] = ["read-only", "default"];

pub struct Setup {
    pub dir: PathBuf,
    pub model: Option<String>,
    pub is_reader: bool,
}

/// Something that the protocol has produced or received.
pub enum ConnectionEvent {
    /// For the agent's stdin.
    Line(String),
    Greeted {
        version: Option<String>,
    },
    Update(Box<SessionUpdate>),
    Question(Box<RequestPermissionRequest>, Responder<RequestPermissionResponse>),
    TurnEnded(PromptResponse),
    Failed(Error),
}

pub struct Connection {
    pool: LocalPool,
    incoming: UnboundedSender<io::Result<String>>,
    prompts: UnboundedSender<String>,
    events: Receiver<ConnectionEvent>,
}

impl Connection {
    /// With no `setup` it only greets the agent.
    pub fn open(setup: Option<Setup>) -> Self {
        let pool = LocalPool::new();
        let (sender, events) = channel();
        let (incoming, lines) = unbounded();
        let (prompts, queue) = unbounded();
        let client = async move {
            if let Err(error) = connect(lines, setup, queue, &sender).await {
                let _ = sender.send(ConnectionEvent::Failed(error));
            }
        };
        pool.spawner().spawn_local(client).expect("the pool is alive");
        Self { pool, incoming, prompts, events }
    }

    pub fn receive(&self, line: String) {
        let _ = self.incoming.unbounded_send(Ok(line));
    }

    /// Is sent once the session is ready, and the turn before has ended.
    pub fn prompt(&self, text: String) {
        let _ = self.prompts.unbounded_send(text);
    }

    pub fn next_event(&mut self) -> Option<ConnectionEvent> {
        self.pool.run_until_stalled();
        self.events.try_recv().ok()
    }
}

async fn connect(
    incoming: UnboundedReceiver<io::Result<String>>,
    setup: Option<Setup>,
    mut prompts: UnboundedReceiver<String>,
    events: &Sender<ConnectionEvent>,
) -> Result<()> {
    let events = events.clone();
    let tell = move |item| events.send(item).map_err(|_| Error::internal_error());
    let (send, update, ask) = (tell.clone(), tell.clone(), tell.clone());
    let outgoing = sink::unfold((), move |(), line| {
        future::ready(send(ConnectionEvent::Line(line)).map_err(io::Error::other))
    });
    let client = Client
        .v1()
        .on_receive_notification(
            async move |it: SessionNotification, _| {
                update(ConnectionEvent::Update(it.update.into()))
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |it: RequestPermissionRequest, responder, _| {
                ask(ConnectionEvent::Question(it.into(), responder))
            },
            on_receive_request!(),
        )
        // Karajan offers no files and no terminal. Left alone, the SDK would keep the agent waiting.
        .on_receive_request(
            async |_: UntypedMessage, responder: Responder, _| {
                responder.respond_with_error(Error::method_not_found())
            },
            on_receive_request!(),
        );
    let converse = async |agent: ConnectionTo<Agent>| {
        tell(ConnectionEvent::Greeted { version: greet(&agent).await? })?;
        let Some(setup) = setup else { return Ok(()) };
        let session = open_session(&agent, setup).await?;
        while let Some(prompt) = prompts.next().await {
            let request = PromptRequest::new(session.session_id.clone(), vec![prompt.into()]);
            tell(ConnectionEvent::TurnEnded(agent.send_request(request).block_task().await?))?;
        }
        Ok(())
    };
    client.connect_with(Lines::new(outgoing, incoming), converse).await
}

/// The agent's version, if it gives one.
async fn greet(agent: &ConnectionTo<Agent>) -> Result<Option<String>> {
    let request = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(Implementation::new("karajan", env!("CARGO_PKG_VERSION")));
    let greeting = agent.send_request(request).block_task().await?;
    if greeting.protocol_version != ProtocolVersion::V1 {
        let version = greeting.protocol_version;
        return Err(mismatch(format!("it speaks version {version} of ACP, and Karajan version 1")));
    }
    Ok(greeting.agent_info.map(|info| info.version))
}

async fn open_session(agent: &ConnectionTo<Agent>, setup: Setup) -> Result<NewSessionResponse> {
    let session = agent.send_request(NewSessionRequest::new(setup.dir)).block_task().await?;
    if let Some(model) = &setup.model {
        choose_model(agent, &session, model).await?;
    }
    // The user's settings may start it in a mode that asks for nothing.
    if let Some(modes) = session.modes.as_ref().filter(|_| setup.is_reader)
        && let Some(mode) = careful_mode(modes)
        && mode != &*modes.current_mode_id.0
    {
        let request = SetSessionModeRequest::new(session.session_id.clone(), mode);
        agent.send_request(request).block_task().await?;
    }
    Ok(session)
}

fn careful_mode(modes: &SessionModeState) -> Option<&'static str> {
    CAREFUL_MODES.into_iter().find(|id| modes.available_modes.iter().any(|it| &*it.id.0 == *id))
}

async fn choose_model(
    agent: &ConnectionTo<Agent>,
    session: &NewSessionResponse,
    model: &str,
) -> Result<()> {
    let id = session.session_id.clone();
    let mut options = session.config_options.iter().flatten();
    let chosen = match options.find(|it| it.category == Some(SessionConfigOptionCategory::Model)) {
        Some(option) => {
            let request = SetSessionConfigOptionRequest::new(id, option.id.clone(), model);
            agent.send_request(request).block_task().await.map(drop)
        }
        // The protocol's earlier way, which Gemini CLI still has.
        None => {
            let params = json!({"sessionId": id, "modelId": model});
            let request = UntypedMessage::new("session/set_model", params)?;
            agent.send_request(request).block_task().await.map(drop)
        }
    };
    match chosen {
        Ok(()) => Ok(()),
        Err(error) if error.code == ErrorCode::METHOD_NOT_FOUND => {
            Err(mismatch("it offers no choice of model: name the model in its own arguments"))
        }
        Err(mut error) => {
            error.message = format!("it refused the model `{model}`: {}", error.message);
            Err(error)
        }
    }
}

fn mismatch(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_REQUEST.value(), message)
}
