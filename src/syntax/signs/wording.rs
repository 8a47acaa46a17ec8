//! The phrases by which comments, messages and names show what code is for.

use regex::regex;

/// Whether an error's message says that the code is missing.
pub(super) fn says_not_implemented(message: &str) -> bool {
    let phrase = regex!(
        "(?i-u)\\b(not (yet |been )*implemented|unimplemented|implement me|to be implemented|\
         coming soon|not supported yet|not yet supported)\\b"
    );
    phrase.is_match(message) || regex!(r"^(?-u:(TODO|FIXME)\b|(todo|stub)$)").is_match(message)
}

/// Whether an error's message says that the code is still to come.
pub(super) fn says_pending(message: &str) -> bool {
    regex!(r"(?i-u)\b(yet|todo|fixme|later|soon|for now)\b").is_match(message)
}

/// Whether an error's message refuses something for good, or leaves it to a subclass.
pub(super) fn says_unsupported(message: &str) -> bool {
    let phrase = regex!(
        "(?i-u)support|subclass|overrid|abstract|(must|should) (be )?implement|implemented (by|\
         on|for|in)\\b|unknown|cannot|can't|read-?only|immutable|not available"
    );
    phrase.is_match(message) && !says_pending(message)
}

/// Whether a condition asks which system the code runs on.
pub(super) fn asks_for_the_platform(condition: &str) -> bool {
    regex!(r"platform|os\.name|version_info|GOOS|cfg!").is_match(condition)
}

/// Whether a comment has a mark such as `TODO`.
pub(super) fn has_todo(comment: &str) -> bool {
    regex!(r"(?-u:\b(TODO|FIXME|XXX)\b)|^[/#* -]*(?i-u:todo|fixme):").is_match(comment)
}

/// Whether a comment calls the code beside it provisional.
pub(super) fn says_provisional(comment: &str) -> bool {
    let phrase = regex!(
        "(?i-u)^[/#*\"' ]*(placeholder|stub(bed)?)\\s*($|[.:,;(*\"-]|(for|until|value|out)\\b)|\
         \\b(for now|(just|only|is) a (placeholder|stub)|not (yet )?implemented|\
         to be (implemented|done|written)|implement(ed)? later)\\b"
    );
    phrase.is_match(comment)
}

/// Whether a comment stands in for work, whatever code is beside it. A note of a clean-up, of an
/// idea, or of something that is tracked elsewhere does not.
pub(super) fn stands_in_for_work(comment: &str) -> bool {
    let task = regex!(
        "(?i-u)\\b(todo|fixme)\\b(\\(\\w*\\))?[:\\s-]*((also|actually|still|properly|really|\
         need to|needs to) )*(implement|finish|complete|handle|validate|support|add|apply|\
         fill in|wire|hook up|write|send|save|persist|compute|calculate|check|verify|enforce|\
         parse|call|return|hard-?coded|real)\\b"
    );
    let excuse = regex!(
        "(?i-u)\\b(in a real (implementation|app|application|system)|(placeholder|stub|\
         dummy) implementation|(implementation|code|logic) goes here|rest of the (code|\
         implementation))\\b"
    );
    let admission = regex!(r"(?i-u)\bnot (yet )?(implemented|handled|done|supported)\b");
    let deferral = regex!(
        "(?i-u)\\b(when|once|after|if we|maybe|perhaps|consider|could|someday|eventually|future|\
         check (this|whether)|\
         docs?|documentation|tests?|types?|v[0-9]+)\\b|\\?|#[0-9]|https?:|\\b[A-Z]{2,}-[0-9]{2,}"
    );
    let is_task = has_todo(comment) && (task.is_match(comment) || admission.is_match(comment));
    excuse.is_match(comment) || (is_task && !deferral.is_match(comment))
}

/// Whether the name of a function or a class, or its documentation, says that it does nothing on
/// purpose.
pub(super) fn says_deliberately_empty(text: &str) -> bool {
    let phrase = regex!(
        "(?i-u)no[-_ ]?op|nothing|null|dummy|fake|empty|ignore|hook|overrid|subclass|default|\
         compat|deprecat|intentional|deliberate|on purpose|^_*(on|before|after|pre|post|visit)_|\
         ^(close|flush|dispose|destroy|cleanup|teardown|setup|init|main)$|^(?-i:on|before|\
         after)(?-i:[A-Z])"
    );
    phrase.is_match(text)
}

/// Whether a printed text says that it is for debugging.
pub(super) fn says_debugging(message: &str) -> bool {
    let phrase = regex!(
        "(?-u:\\b(DEBUG|DBG|XXX|HERE)\\b)|(?i-u:^[[:punct:] ]*((debug|dbg)\\s*[:\\]>]|(debug|dbg|\
         (got |in |reached )?here)[[:punct:] 0-9]*$))|\\{[A-Za-z_][0-9A-Za-z_.]*=\\}"
    );
    phrase.is_match(message)
}

/// Whether a name belongs to the reporting of errors: `logger`, `printStackTrace`, `reject`.
pub(super) fn names_a_report(name: &str) -> bool {
    let word = regex!(
        "(?i-u)^_*log|log(ger|ging)?$|warn|err|exc(ept|_info)|print|console|report|exit|fail|\
         fatal|reject|abort|panic|traceback|notify|capture|invalid|^(next|cb|callback|done|emit|\
         echo|status|send\\w*|handle\\w*|debug|info|trace|tracing|bail)$"
    );
    word.is_match(name)
}
