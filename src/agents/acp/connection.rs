//! The SDK's connection, made synchronous: lines go in, and lines and events come out.
//!
//! The supervisor owns the child and the clock, so nothing here waits. The SDK's futures run on the
//! caller's thread, as far as the lines so far take them.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AuthenticateRequest, Implementation, InitializeRequest, InitializeResponse, LoadSessionRequest,
    NewSessionRequest, NewSessionResponse, PromptRequest, PromptResponse, RequestPermissionRequest,
    RequestPermissionResponse, SessionConfigOptionCategory, SessionNotification, SessionUpdate,
    SetSessionConfigOptionRequest,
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

use super::modes;

/// Cursor's method of authentication, which takes the login that `agent login` has saved. The
/// methods of other agents may open a browser or change the user's settings, and are never used.
const SAVED_LOGIN: &str = "cursor_login";

/// The settings of the session that a connection opens.
pub struct SessionSetup {
    /// The session's working folder.
    pub dir: PathBuf,
    pub model: Option<String>,
    /// Whether the role is a reading role, which needs a mode that asks before it acts.
    pub is_reader: bool,
    /// The id of the session to load, or `None` for a new one.
    pub continued: Option<String>,
}

/// Something that the protocol has produced or received.
pub enum ConnectionEvent {
    /// A line to write to the agent's stdin.
    Line(String),
    /// The handshake is complete. The agent may have given its version.
    Initialized { version: Option<String> },
    /// The session is open and set up. `can_load` says whether a later call could continue it.
    SessionReady { id: String, can_load: bool },
    /// The agent reported words, a tool call or its usage.
    Update(Box<SessionUpdate>),
    /// The agent asks for permission to use a tool, and waits for the answer.
    Question(Box<RequestPermissionRequest>, Responder<RequestPermissionResponse>),
    /// The agent has finished with a prompt.
    TurnEnded(PromptResponse),
    /// The agent answered with an error, or the connection broke.
    Failed(Error),
}

/// The client's side of an ACP connection. It does no I/O: the caller carries the lines.
pub struct Connection {
    /// Runs the SDK's futures on the caller's thread.
    pool: LocalPool,
    incoming: UnboundedSender<io::Result<String>>,
    prompts: UnboundedSender<String>,
    events: Receiver<ConnectionEvent>,
}

impl Connection {
    /// Starts the handshake, and then opens a session if there is a `setup`.
    pub fn open(setup: Option<SessionSetup>) -> Self {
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

    /// Takes a line that the agent printed.
    pub fn receive(&self, line: String) {
        let _ = self.incoming.unbounded_send(Ok(line));
    }

    /// Queues a prompt. It is sent once the session is ready and the previous turn has ended.
    pub fn prompt(&self, text: String) {
        let _ = self.prompts.unbounded_send(text);
    }

    /// Runs the protocol as far as the input allows, and returns the next event, if any.
    pub fn next_event(&mut self) -> Option<ConnectionEvent> {
        self.pool.run_until_stalled();
        self.events.try_recv().ok()
    }
}

/// The client's whole conversation: the handshake, the session, and a turn for each prompt.
async fn connect(
    incoming: UnboundedReceiver<io::Result<String>>,
    setup: Option<SessionSetup>,
    mut prompts: UnboundedReceiver<String>,
    events: &Sender<ConnectionEvent>,
) -> Result<()> {
    let events = events.clone();
    let emit = move |item| events.send(item).map_err(|_| Error::internal_error());
    let (send, update, ask) = (emit.clone(), emit.clone(), emit.clone());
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
        // Karajan offers no files and no terminal. Without an answer to such a request, the agent
        // would wait for ever.
        .on_receive_request(
            async |_: UntypedMessage, responder: Responder, _| {
                responder.respond_with_error(Error::method_not_found())
            },
            on_receive_request!(),
        );
    let converse = async |agent: ConnectionTo<Agent>| {
        let greeting = handshake(&agent).await?;
        let version = greeting.agent_info.as_ref().map(|it| it.version.clone());
        emit(ConnectionEvent::Initialized { version })?;
        let Some(setup) = setup else { return Ok(()) };
        let session = open_with_login(&agent, &greeting, &setup).await?;
        let can_load = greeting.agent_capabilities.load_session;
        emit(ConnectionEvent::SessionReady { id: session.session_id.to_string(), can_load })?;
        while let Some(prompt) = prompts.next().await {
            let request = PromptRequest::new(session.session_id.clone(), vec![prompt.into()]);
            emit(ConnectionEvent::TurnEnded(agent.send_request(request).block_task().await?))?;
        }
        Ok(())
    };
    client.connect_with(Lines::new(outgoing, incoming), converse).await
}

/// Performs the handshake, and returns what the agent says of itself.
async fn handshake(agent: &ConnectionTo<Agent>) -> Result<InitializeResponse> {
    let request = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(Implementation::new("karajan", env!("CARGO_PKG_VERSION")));
    let greeting = agent.send_request(request).block_task().await?;
    if greeting.protocol_version != ProtocolVersion::V1 {
        let version = greeting.protocol_version;
        let why = format!("it speaks version {version} of ACP, and Karajan version 1");
        return Err(unsupported(why));
    }
    Ok(greeting)
}

/// Opens the session. If Cursor first asks to be told to use its saved login, it is told so.
async fn open_with_login(
    agent: &ConnectionTo<Agent>,
    greeting: &InitializeResponse,
    setup: &SessionSetup,
) -> Result<NewSessionResponse> {
    let offers_login = || greeting.auth_methods.iter().any(|it| &*it.id().0 == SAVED_LOGIN);
    match open_session(agent, setup).await {
        Err(error) if error.code == ErrorCode::AUTH_REQUIRED && offers_login() => {
            tracing::debug!("telling the agent to use its saved login");
            agent.send_request(AuthenticateRequest::new(SAVED_LOGIN)).block_task().await?;
            open_session(agent, setup).await
        }
        opened => opened,
    }
}

async fn open_session(
    agent: &ConnectionTo<Agent>,
    setup: &SessionSetup,
) -> Result<NewSessionResponse> {
    let dir = setup.dir.clone();
    let session = match setup.continued.clone() {
        None => agent.send_request(NewSessionRequest::new(dir)).block_task().await?,
        Some(id) => {
            let request = LoadSessionRequest::new(id.clone(), dir);
            let loaded = agent.send_request(request).block_task().await?;
            NewSessionResponse::new(id).modes(loaded.modes).config_options(loaded.config_options)
        }
    };
    if let Some(model) = &setup.model {
        choose_model(agent, &session, model).await?;
    }
    if setup.is_reader {
        modes::make_it_ask(agent, &session).await?;
    }
    Ok(session)
}

/// Asks the agent to use `model` in this session.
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
        // An older request for the same purpose, which Gemini CLI still uses.
        None => {
            let params = json!({"sessionId": id, "modelId": model});
            let request = UntypedMessage::new("session/set_model", params)?;
            agent.send_request(request).block_task().await.map(drop)
        }
    };
    chosen.map_err(|mut error| {
        if error.code == ErrorCode::METHOD_NOT_FOUND {
            let why = "it offers no choice of model: name the model in its own arguments";
            return unsupported(why);
        }
        error.message = format!("it refused the model `{model}`: {}", error.message);
        error
    })
}

/// The error for an agent that cannot do what Karajan needs.
fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_REQUEST.value(), message)
}
