//! Cuts code into statements of tokens. Assertions and tables look much the same in every language
//! at this level, also inside a macro and where there is no grammar.

use std::iter::successors;
use std::rc::Rc;

use regex::regex;

use crate::syntax::{Node, Syntax, unescape_quotes};

/// The kind of a [`RunToken`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunTokenKind {
    Word,
    Literal,
    Symbol,
}

/// A word, a literal or a symbol.
#[derive(Clone, Copy)]
pub(super) struct RunToken<'a> {
    pub text: &'a str,
    pub class: RunTokenKind,
    pub line: usize,
    /// The offset of its first byte in the file.
    pub start: usize,
    /// For a bracket that its statement closes, the distance to the closing one. Otherwise 0.
    pub width: usize,
}

/// The tokens of a simple statement, or of a part of a compound one that lies outside its blocks.
pub struct TokenRun<'a> {
    pub(super) tokens: Vec<RunToken<'a>>,
    /// The name of the test or the function that it is in, or "".
    pub(super) scope: Rc<str>,
    /// The line on which that scope begins, which tells apart two scopes of one name.
    pub(super) scope_line: usize,
    pub is_inline_test: bool,
}

impl<'a> RunToken<'a> {
    pub fn new(text: &'a str, line: usize, start: usize) -> Self {
        let is_keyword = ["true", "false", "True", "False", "None", "null", "nil", "undefined"];
        let class = if text.starts_with(|c: char| c.is_ascii_digit())
            || (text.len() > 1 && text.ends_with(['"', '\'', '`']))
            || is_keyword.contains(&text)
        {
            RunTokenKind::Literal
        } else if text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            RunTokenKind::Word
        } else {
            RunTokenKind::Symbol
        };
        Self { text, class, line, start, width: 0 }
    }

    pub fn is_word(&self) -> bool {
        self.class == RunTokenKind::Word
    }

    pub fn is_literal(&self) -> bool {
        self.class == RunTokenKind::Literal
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text)
    }

    /// A word, or the value of a literal in a spelling that the languages and their formatters
    /// share.
    pub fn value(&self) -> String {
        let quoted = self.text.trim_start_matches(char::is_alphabetic).trim_matches('#');
        let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
        let content = quotes.iter().find_map(|it| quoted.strip_prefix(it)?.strip_suffix(it));
        match (self.text, content) {
            (_, Some(lines)) if lines.contains('\n') => lines.lines().map(str::trim).collect(),
            (_, Some(content)) => unescape_quotes(content),
            ("True" | "False", _) => self.text.to_lowercase(),
            ("None" | "nil", _) => "null".to_owned(),
            (text, _) if self.is_literal() => {
                let digits = regex!(r"([uif][0-9]+|[ui]size|[nLf])$|_").replace_all(text, "");
                let number = digits.parse::<f64>().ok().filter(|it| it.abs() < 1e15);
                number.map_or_else(|| text.to_lowercase(), |it| it.to_string())
            }
            (text, _) => text.to_owned(),
        }
    }
}

impl Syntax {
    /// The file's statements, less its comments and the names of its tests.
    pub fn token_runs(&self) -> Vec<TokenRun<'_>> {
        let is_literal = |it: Node| it.is_string() || it.is_number() || it.is_regex();
        let is_list = |it: Node| {
            it.is_block() || it.is_statement_list() || it.is_item_list() || it == it.root()
        };
        let mut tests = self.test_nodes().into_iter().peekable();
        let (mut runs, mut title, mut inline_test) = (Vec::<TokenRun>::new(), None, None::<Node>);
        let (mut statements, mut scopes) = (Vec::<Node>::new(), Vec::<(Node, Rc<str>)>::new());
        let mut is_cut = true;
        for node in self.root().walk(|it| !is_literal(it) && !it.is_prose()) {
            while statements.pop_if(|it| !it.contains(node)).is_some() {
                is_cut = true;
            }
            scopes.pop_if(|(it, _)| !it.contains(node));
            if node.is_named() && node.parent().is_some_and(is_list) && !node.is_comment() {
                statements.push(node);
                is_cut = true;
            }
            if let Some(test) = tests.next_if(|test| test.node.index() <= node.index()) {
                (scopes, title) = (vec![(test.node, test.title.title().into())], Some(test.title));
            } else if node.is_function() && scopes.is_empty() {
                scopes.extend(node.function_name().map(|name| (node, name.into())));
            }
            inline_test = inline_test.filter(|it| it.contains(node));
            inline_test = inline_test.or(node.is_inline_test().then_some(node));
            let is_token = is_literal(node) || (node.is_leaf() && !node.is_layout());
            if !is_token || node.is_prose() || title == Some(node) {
                continue;
            }
            if std::mem::take(&mut is_cut) {
                let scope = scopes.last().map(|(it, name)| (name.clone(), it.line()));
                let (scope, scope_line) = scope.unwrap_or_default();
                let is_inline_test = inline_test.is_some();
                runs.push(TokenRun { tokens: Vec::new(), scope, scope_line, is_inline_test });
            }
            let mut token = RunToken::new(node.text(), node.line(), node.bytes().start);
            token.class = if is_literal(node) { RunTokenKind::Literal } else { token.class };
            runs.last_mut().into_iter().for_each(|run| run.tokens.push(token));
        }
        runs.iter_mut().for_each(|run| match_brackets(&mut run.tokens));
        runs
    }
}

/// The statements of code that has no grammar. One ends with its line, unless a bracket is open.
pub fn runs_in_text(text: &str) -> Vec<TokenRun<'_>> {
    let token = regex!(
        r#"\n|//.*|# .*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[0-9][0-9A-Za-z_]*(?:\.[0-9]+)?|[A-Za-z_][0-9A-Za-z_]*|[=!]==?|[=-]>|&&|\|\||\S"#
    );
    let (mut runs, mut tokens) = (Vec::new(), Vec::<RunToken>::new());
    let (mut line, mut depth, mut scope) = (1, 0_usize, (Rc::<str>::default(), 0));
    let found = token.find_iter(text).map(|it| (it.as_str(), it.start()));
    for (text, start) in found.chain([("", text.len())]) {
        match text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let opens_block = tokens.last().is_some_and(|it| it.is_any(&["{", "do"]));
        if text.is_empty() || (text == "\n" && (depth == 0 || opens_block)) {
            let (mut tokens, is_inline_test) = (std::mem::take(&mut tokens), false);
            if let Some(title) = title_position(&tokens).map(|position| tokens.remove(position)) {
                scope = (title.value().into(), title.line);
            }
            match_brackets(&mut tokens);
            runs.push(TokenRun {
                tokens,
                scope: scope.0.clone(),
                scope_line: scope.1,
                is_inline_test,
            });
            depth = 0;
        } else if !["\n", "//", "# ", "/*"].iter().any(|mark| text.starts_with(mark)) {
            tokens.push(RunToken::new(text, line, start));
        }
        line += text.matches('\n').count();
    }
    runs.retain(|run| !run.tokens.is_empty());
    runs
}

/// The position of the name, in a statement that begins a function or a test.
fn title_position(tokens: &[RunToken]) -> Option<usize> {
    let keywords = ["def", "fun", "func", "function", "it", "sub", "test", "void", "TEST_CASE"];
    let keyword = tokens.iter().take(3).position(|it| it.is_any(&keywords))?;
    let name = (keyword + 1..tokens.len()).take(2).find(|&it| tokens[it].text != "(")?;
    let opens_block = tokens.last().is_some_and(|it| it.is_any(&["{", "do"]));
    (tokens[name].is_word() || (tokens[name].is_literal() && opens_block)).then_some(name)
}

fn match_brackets(tokens: &mut [RunToken]) {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        if tokens[index].is_any(&["(", "[", "{"]) {
            open.push(index);
        } else if tokens[index].is_any(&[")", "]", "}"])
            && let Some(first) = open.pop()
        {
            tokens[first].width = index - first;
        }
    }
}

/// The positions of the tokens that are outside all brackets, and of the brackets that open there.
pub(super) fn top_level(tokens: &[RunToken]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(at + tokens.get(at)?.width + 1);
    successors(Some(0), next).take_while(|&at| at < tokens.len())
}

/// The tokens inside the bracket that opens at `at`.
pub(super) fn interior<'t, 'a>(tokens: &'t [RunToken<'a>], at: usize) -> &'t [RunToken<'a>] {
    tokens.get(at).and_then(|open| tokens.get(at + 1..at + open.width)).unwrap_or_default()
}

/// The items of a list, which has commas between them.
pub(super) fn items<'t, 'a>(tokens: &'t [RunToken<'a>]) -> Vec<&'t [RunToken<'a>]> {
    let commas = top_level(tokens).filter(|&at| tokens[at].text == ",").chain([tokens.len()]);
    let mut start = 0;
    let item = |end: usize| tokens.get(std::mem::replace(&mut start, end + 1)..end);
    commas.filter_map(item).filter(|item| !item.is_empty()).collect()
}

/// The values of the literals among these tokens.
pub(super) fn literals(tokens: &[RunToken]) -> Vec<String> {
    tokens.iter().filter(|it| it.is_literal()).map(RunToken::value).collect()
}

/// The positions of the names of the functions and macros that these tokens call, each with the
/// position of the bracket around its arguments.
pub(super) fn calls(tokens: &[RunToken]) -> impl Iterator<Item = [usize; 2]> {
    (0..tokens.len()).filter_map(|at| Some([at, arguments_at(tokens, at)?]))
}

/// The position of the bracket around the arguments, if a call begins at `at`.
pub(super) fn arguments_at(tokens: &[RunToken], at: usize) -> Option<usize> {
    let bracket = at + 1 + usize::from(tokens.get(at + 1)?.text == "!");
    let is_keyword = tokens[at].is_any(&["if", "in", "not", "and", "or", "return", "func"]);
    (tokens[at].is_word() && !is_keyword && tokens.get(bracket)?.text == "(").then_some(bracket)
}
