//! What the stand-in for GitHub knows, and how it answers. Its lists have two entries on a page, so
//! that most tests need more than one.

use nix::sys::signal::{SIGKILL, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::responses::{PAGE, Response, error, graphql_error, ok, page};

const API: &str = "http://api.github.localhost";
const URL: &str = "http://github.localhost/ann/shop/pull/1";
/// The account that `gh` is logged in to. It may push, and so may `bob`.
const USER: &str = "ann";

/// The repository `ann/shop`, with at most one pull request of the user's, and its fork `me/shop`.
#[derive(Default)]
pub struct Hub {
    pub pull: Option<Value>,
    /// Whether someone else has a pull request from a branch of whatever name is asked for.
    pub has_namesake: bool,
    /// What `ann/shop` says about itself, in place of the usual.
    pub overrides: Vec<(&'static str, Value)>,
    /// The status with which every request is refused.
    pub refusal: Option<u16>,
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
        if let Some(status) = self.refusal {
            return error(status);
        }
        let texts =
            [&body["body"], &body["variables"]["body"], &body["variables"]["input"]["body"]];
        if texts.iter().any(|it| it.as_str().is_some_and(|it| it.chars().count() > 65_536)) {
            return error(422);
        }
        if path == "/graphql" {
            return ok(&graphql_error(body).unwrap_or_else(|| json!({"data": self.graphql(body)})));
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
        json!({"repository": self.repository(variables["owner"].as_str().unwrap_or(USER), &pull)})
    }

    fn repository(&self, owner: &str, pull: &Value) -> Value {
        let namesake = self.has_namesake.then(|| {
            let (url, owner) = (format!("{URL}0"), json!({"login": "eve"}));
            json!({"number": 10, "url": url, "state": "OPEN", "isCrossRepository": true, "headRepositoryOwner": owner})
        });
        let is_open = |it: &&Value| it["state"] == "OPEN" && owner == USER;
        let open: Vec<_> = namesake.iter().chain(&self.pull).filter(is_open).collect();
        let mut repository = json!({
            "id": owner, "name": "shop", "owner": {"login": owner}, "viewerPermission": "WRITE",
            "nameWithOwner": format!("{owner}/shop"), "defaultBranchRef": {"name": "main"},
            "pullRequest": pull, "pullRequests": {"totalCount": open.len(), "nodes": open},
        });
        if owner == USER {
            self.overrides.iter().for_each(|(name, value)| repository[name] = value.clone());
        } else {
            repository["parent"] = json!({"id": USER, "name": "shop", "owner": {"login": USER}});
        }
        repository
    }

    fn mutate(&mut self, query: &str, variables: &Value) -> Value {
        if query.contains("createPullRequest") {
            assert!(self.pull.is_none(), "a second pull request");
            let mut pull = variables["input"].clone();
            for (key, value) in [("id", "PR"), ("url", URL), ("state", "OPEN")] {
                pull[key] = value.into();
            }
            assert_eq!(pull["repositoryId"], USER, "a pull request in the fork");
            let fork =
                pull["headRefName"].as_str().unwrap().split_once(':').map(|it| it.0.to_owned());
            pull["isCrossRepository"] = fork.is_some().into();
            pull["headRepositoryOwner"] = json!({"login": fork.as_deref().unwrap_or(USER)});
            pull["number"] = 1.into();
            self.pull = Some(pull);
            self.after_write();
            return json!({"createPullRequest": {"pullRequest": {"id": "PR", "url": URL}}});
        }
        assert!(query.contains("addPullRequestReviewThreadReply"), "{query}");
        let thread = variables["threadId"].as_str().unwrap().parse().unwrap();
        self.reply_in(thread, USER, variables["body"].as_str().unwrap());
        self.after_write();
        json!({"addPullRequestReviewThreadReply": {"comment": {"id": "C"}}})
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
