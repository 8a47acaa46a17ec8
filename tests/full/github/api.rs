//! What the stand-in for GitHub knows, and how it answers. Its lists have two entries on a page, so
//! that most tests need more than one.

use nix::sys::signal::{SIGKILL, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

const API: &str = "http://api.github.localhost";
const URL: &str = "http://github.localhost/ann/shop/pull/1";
const PAGE: usize = 2;
/// The account that `gh` is logged in to. It may push, and so may `bob`.
const USER: &str = "ann";

/// The status, the further headers and the body of a response.
type Response = (u16, String, String);

/// The repository `ann/shop`, with at most one pull request.
#[derive(Default)]
pub struct Hub {
    pub pull: Option<Value>,
    pub threads: Vec<Value>,
    pub reviews: Vec<Value>,
    pub conversation: Vec<Value>,
    /// Each check's commit, with the check and its log.
    checks: Vec<(String, Value, String)>,
    /// Whether `gh`'s account may not ask who can push, as from a fork.
    pub hides_permissions: bool,
    /// How often the pull request has been looked at.
    pub views: usize,
    /// A process that is killed once a request has changed something, before it gets the response.
    pub kill_on_write: Option<u32>,
    last_id: u64,
}

impl Hub {
    /// Starts a thread on line 1 of a file, and returns its index.
    pub fn comment_on(&mut self, path: &str, login: &str, body: &str) -> usize {
        let (id, comments) = (self.threads.len().to_string(), json!({"nodes": []}));
        self.threads.push(
            json!({"id": id, "isResolved": false, "path": path, "line": 1, "comments": comments}),
        );
        self.reply_in(self.threads.len() - 1, login, body);
        self.threads.len() - 1
    }

    pub fn reply_in(&mut self, thread: usize, login: &str, body: &str) {
        // GraphQL leaves the suffix out of an app's login.
        let author =
            json!({"login": login.trim_end_matches("[bot]"), "__typename": kind_of(login)});
        let comment = json!({
            "id": format!("C_{}", self.next_id()), "body": body, "author": author, "state": "SUBMITTED",
            "diffHunk": "@@ -0,0 +1 @@\n+the line under review",
        });
        self.threads[thread]["comments"]["nodes"].as_array_mut().unwrap().push(comment);
    }

    pub fn say(&mut self, login: &str, body: &str) {
        let user = json!({"login": login, "type": kind_of(login)});
        let comment = json!({"id": self.next_id(), "user": user, "body": body});
        self.conversation.push(comment);
    }

    pub fn review(&mut self, login: &str, state: &str, body: &str) {
        let user = json!({"login": login, "type": kind_of(login)});
        let review = json!({"id": self.next_id(), "user": user, "state": state, "body": body});
        self.reviews.push(review);
    }

    /// Adds a job of GitHub Actions, in place of any with that name. It still runs if it has no
    /// conclusion.
    pub fn check(&mut self, commit: &str, name: &str, conclusion: Option<&str>, output: &str) {
        let check = json!({
            "id": self.next_id(), "name": name, "conclusion": conclusion,
            "app": {"slug": "github-actions"}, "output": {"title": null, "summary": null},
        });
        let lines = ["Set up job", "##[group]Run ci", output, "##[error]Exit code 1.", "Clean up"];
        let log = lines.map(|line| format!("2030-01-02T03:04:05.0000000Z \x1b[31m{line}\x1b[0m\n"));
        self.checks.retain(|(_, it, _)| it["name"] != name);
        self.checks.push((commit.into(), check, log.concat()));
    }

    /// The texts of a thread's comments.
    pub fn thread(&self, thread: usize) -> Vec<String> {
        let comments = self.threads[thread]["comments"]["nodes"].as_array().unwrap();
        comments.iter().map(|it| it["body"].as_str().unwrap().to_owned()).collect()
    }

    pub fn field(&self, name: &str) -> String {
        self.pull.as_ref().unwrap()[name].as_str().unwrap().to_owned()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.pull.as_mut().unwrap()[name] = value.into();
    }

    pub fn answer(&mut self, method: &str, url: &str, body: &Value) -> Response {
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let Some(path) = url.strip_prefix(API) else { return error(404) };
        if path == "/graphql" {
            return ok(&json!({"data": self.graphql(body)}));
        }
        let parts: Vec<_> = path.trim_start_matches("/repos/ann/shop/").split('/').collect();
        match (method, &parts[..]) {
            ("GET", ["pulls", "1", "reviews"]) => page(url, query, &self.reviews, None),
            ("GET", ["issues", "1", "comments"]) => page(url, query, &self.conversation, None),
            ("GET", ["commits", commit, "check-runs"]) => {
                let checks = self.checks.iter().filter(|it| it.0 == *commit).map(|it| it.1.clone());
                page(url, query, &checks.collect::<Vec<_>>(), Some("check_runs"))
            }
            ("GET", ["commits", _, "status"]) => ok(&json!({"state": "pending", "statuses": []})),
            ("GET", ["actions", "jobs", id, "logs"]) => {
                (302, format!("Location: {API}/stored/{id}\r\n"), String::new())
            }
            ("GET", ["", "stored", id]) => {
                let log = self.checks.iter().find(|it| it.1["id"].as_u64() == id.parse().ok());
                (200, "Content-Type: text/plain\r\n".into(), log.unwrap().2.clone())
            }
            ("GET", ["collaborators", _, "permission"]) if self.hides_permissions => error(403),
            ("GET", ["collaborators", login, "permission"]) => {
                ok(&json!({"permission": if may_push(login) { "write" } else { "read" }}))
            }
            ("GET", _) => error(404),
            _ => self.write(method, &parts, body),
        }
    }

    fn write(&mut self, method: &str, parts: &[&str], body: &Value) -> Response {
        let text = body["body"].as_str().unwrap_or_default();
        match (method, parts) {
            ("POST", ["issues", "1", "comments"]) => self.say(USER, text),
            ("PATCH", ["pulls", "1"]) => match body["base"].as_str() {
                Some(base) => self.set("baseRefName", base),
                None if self.field("body") == text => return ok(&json!({})),
                None => self.set("body", text),
            },
            _ => return error(404),
        }
        self.after_write();
        ok(&json!({}))
    }

    /// Answers with all that any of `gh`'s or Karajan's queries could ask of the repository.
    fn graphql(&mut self, request: &Value) -> Value {
        let (query, variables) = (request["query"].as_str().unwrap(), &request["variables"]);
        if query.trim_start().starts_with("mutation") {
            return self.mutate(query, variables);
        }
        // `gh` refuses any field that it has not asked for in this answer.
        if query.contains("PullRequestProjectItems") {
            return json!({"repository": {"pullRequest": {"projectItems": {"nodes": []}}}});
        }
        self.views += usize::from(query.contains("PullRequestByNumber"));
        let mut pull = self.pull.clone().unwrap_or_default();
        let start: usize = variables["endCursor"].as_str().map_or(0, |it| it.parse().unwrap());
        let connection = |all: &[Value]| {
            let more = json!({"hasNextPage": all.len() > start + PAGE, "endCursor": (start + PAGE).to_string()});
            json!({"pageInfo": more, "nodes": all.iter().skip(start).take(PAGE).collect::<Vec<_>>()})
        };
        if query.contains("reviewThreads") {
            pull["reviewThreads"] = connection(&self.threads);
        } else if query.contains("authorCanPushToRepository") {
            let review = |it: &Value| {
                let login = it["user"]["login"].as_str().unwrap();
                json!({"author": {"login": login}, "authorCanPushToRepository": may_push(login)})
            };
            pull["reviews"] = connection(&self.reviews.iter().map(review).collect::<Vec<_>>());
        }
        let open: Vec<_> = self.pull.iter().filter(|it| it["state"] == "OPEN").collect();
        json!({"repository": {
            "id": "R", "name": "shop", "owner": {"login": "ann"}, "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": "main"}, "pullRequest": pull,
            "pullRequests": {"totalCount": open.len(), "nodes": open},
        }})
    }

    fn mutate(&mut self, query: &str, variables: &Value) -> Value {
        if query.contains("createPullRequest") {
            assert!(self.pull.is_none(), "a second pull request");
            let mut pull = variables["input"].clone();
            for (key, value) in [("id", "PR"), ("url", URL), ("state", "OPEN")] {
                pull[key] = value.into();
            }
            self.pull = Some(pull);
            self.after_write();
            return json!({"createPullRequest": {"pullRequest": {"id": "PR", "url": URL}}});
        }
        if query.contains("addPullRequestReviewThreadReply") {
            let thread = variables["threadId"].as_str().unwrap().parse().unwrap();
            self.reply_in(thread, USER, variables["body"].as_str().unwrap());
            self.after_write();
            return json!({"addPullRequestReviewThreadReply": {"comment": {"id": "C"}}});
        }
        assert!(query.contains("updatePullRequest"), "{query}");
        self.set("body", variables["input"]["body"].as_str().unwrap());
        json!({"updatePullRequest": {"__typename": "UpdatePullRequestPayload"}})
    }

    fn after_write(&mut self) {
        if let Some(process) = self.kill_on_write.take() {
            kill(Pid::from_raw(process.try_into().unwrap()), SIGKILL).unwrap();
        }
    }

    /// GitHub's ids no longer fit in 32 bits.
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        5_000_000_000 + self.last_id
    }
}

fn may_push(login: &str) -> bool {
    [USER, "bob"].contains(&login)
}

fn kind_of(login: &str) -> &'static str {
    if login.ends_with("[bot]") { "Bot" } else { "User" }
}

/// The page of a list that the query asks for, under `key` if there is one.
fn page(url: &str, query: &str, all: &[Value], key: Option<&str>) -> Response {
    let number =
        query.split('&').find_map(|it| it.strip_prefix("page=")?.parse().ok()).unwrap_or(1);
    let items: Vec<_> = all.iter().skip((number - 1) * PAGE).take(PAGE).collect();
    let (status, mut headers, text) = ok(&key.map_or(json!(items), |key| json!({key: items})));
    if all.len() > number * PAGE {
        headers += &format!("Link: <{url}?page={}>; rel=\"next\"\r\n", number + 1);
    }
    (status, headers, text)
}

fn ok(value: &Value) -> Response {
    (200, "Content-Type: application/json\r\n".into(), value.to_string())
}

fn error(status: u16) -> Response {
    let (_, headers, text) = ok(&json!({"message": "Refused"}));
    (status, headers, text)
}
