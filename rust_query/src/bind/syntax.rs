//! Parses a statement, within the limits that keep the parser quick.

use open_cypher::ast::{Query, StatementKind};
use open_cypher::{Diagnostic, DiagnosticCode, Keyword, Token, TokenKind};

use crate::error::{Error, ErrorKind, Result, suggestion};
use crate::limits::{CLAUSES, NESTING};
use crate::statement::Mode;

/// How deep subqueries and pattern comprehensions may nest. The parser reads each level again.
const PATTERN_NESTING: usize = 8;

/// The words that a misspelling is compared with.
const KEYWORDS: &str = "MATCH OPTIONAL WHERE RETURN WITH UNWIND ORDER SKIP LIMIT UNION DISTINCT \
    CALL YIELD CONTAINS STARTS ENDS DESC EXISTS CASE WHEN THEN ELSE AND NOT NULL EXPLAIN PROFILE";

/// The error for a statement that would write.
pub fn read_only(word: &str) -> Error {
    let message = format!(
        "{} would change the graph, and a statement can only read it: \
         write, edit, move or delete the notes instead",
        word.to_uppercase()
    );
    Error::new(ErrorKind::Write, message)
}

/// Refuses what would take the parser long: deep brackets, and many clauses.
fn check_shape(tokens: &[Token]) -> Result<()> {
    // For each open bracket, whether an arrow or a bar has been seen directly inside it.
    let (mut open, mut clauses) = (Vec::new(), 0);
    for token in tokens {
        match token.kind {
            TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::LeftBrace => {
                open.push(false)
            }
            TokenKind::RightParen | TokenKind::RightBracket | TokenKind::RightBrace => {
                _ = open.pop()
            }
            TokenKind::Keyword(
                Keyword::Match
                | Keyword::With
                | Keyword::Unwind
                | Keyword::Return
                | Keyword::Call
                | Keyword::Union,
            ) => clauses += 1,
            TokenKind::Pipe | TokenKind::RightArrow | TokenKind::LeftArrow => {
                open.last_mut().into_iter().for_each(|has| *has = true);
            }
            _ => continue,
        }
        let error = if open.len() > NESTING {
            Error::limit("query_nesting", NESTING, "use fewer brackets")
        } else if open.iter().filter(|has| **has).count() > PATTERN_NESTING {
            Error::limit(
                "query_nesting",
                PATTERN_NESTING,
                "nest fewer patterns and comprehensions",
            )
        } else if clauses > CLAUSES {
            Error::limit("query_clauses", CLAUSES, "split it into several")
        } else {
            continue;
        };
        return Err(error.at(token.span.start));
    }
    Ok(())
}

/// What people who know SQL write, and what to write instead.
const SQL_WORDS: [(&str, &str); 5] = [
    ("SELECT", "write MATCH (n) WHERE … RETURN …"),
    (
        "GROUP",
        "RETURN groups by each column that is not an aggregate",
    ),
    ("HAVING", "filter aggregates with WITH … WHERE"),
    ("LIKE", "use CONTAINS, STARTS WITH, ENDS WITH or =~"),
    ("BETWEEN", "write low <= x <= high"),
];

fn syntax_error(text: &str, tokens: &[Token], found: &Diagnostic) -> Error {
    const LONGEST: usize = 120;
    let at = found.primary_span.start;
    let next = tokens.partition_point(|token| token.span.end <= at);
    let mut message = found.message.clone();
    if matches!(
        found.code,
        DiagnosticCode::UnexpectedToken | DiagnosticCode::ExtraToken
    ) {
        // The parser's list of what it expected helps only when it is short.
        let expected = message.find("; expected").map(|from| &message[from..]);
        let expected = expected
            .filter(|list| list.len() < LONGEST)
            .unwrap_or_default();
        let word = tokens.get(next).and_then(|token| token.text(text));
        let word = word.map_or("", |word| &word[..word.floor_char_boundary(LONGEST)]);
        message = format!("unexpected `{word}`{expected}");
    } else if message.len() > LONGEST {
        message.truncate(message.find(';').unwrap_or(message.len()));
    }
    let near = tokens.iter().take(next + 1).rev().take(2);
    let words = near.filter(|token| token.kind == TokenKind::Identifier);
    let words = words
        .filter_map(|token| token.text(text))
        .filter(|word| word.len() > 2);
    let mut hints = words.map(|word| suggestion(word, KEYWORDS.split(' ')));
    let near = tokens.iter().take(next + 1).rev().take(2);
    let from_sql = near.filter_map(|token| token.text(text)).find_map(|word| {
        let known = SQL_WORDS
            .iter()
            .find(|own| own.0.eq_ignore_ascii_case(word));
        known.map(|own| format!("; {}", own.1))
    });
    let start = || (next == 0).then(|| "; a statement starts like MATCH (n) RETURN n".into());
    let hint = from_sql.or_else(|| hints.find(|hint| !hint.is_empty()));
    message += &hint.or_else(start).unwrap_or_default();
    Error::new(ErrorKind::Syntax, message).at(at)
}

/// Whether the middle token is a keyword that is used as a variable, as in `ORDER BY count DESC`.
/// The parser would blame the keyword after it, so it gets another name, and the binder the text.
fn is_variable(around: &[Token]) -> bool {
    use Keyword::*;
    use TokenKind::{Colon, Dot, LeftBracket, LeftParen};
    let [before, TokenKind::Keyword(word), TokenKind::Keyword(after)] =
        [around[0].kind, around[1].kind, around[2].kind]
    else {
        return false;
    };
    match (before, word, after) {
        (Dot | Colon | TokenKind::Keyword(As | Union), ..) | (.., Shortest | Path | Paths) => false,
        // These declare it in a pattern, which the parser can read.
        (LeftBracket | LeftParen, _, Where) => false,
        (LeftParen | TokenKind::Keyword(Return | With), All, _) => false,
        _ => matches!(
            word,
            All | Any | Collect | Count | Exists | None | Reduce | Single | Trim
        ),
    }
}

/// The statement's tree, and whether it is to be run or explained.
pub fn parse(text: &str) -> Result<(Query, Mode)> {
    // What the parser does not know becomes blanks, so that its offsets hold for the text.
    let mut source = text.replacen('\u{feff}', "   ", usize::from(text.starts_with('\u{feff}')));
    let mut tokens = open_cypher::lex(&source).tokens;
    tokens.retain(|token| !token.is_trivia());
    check_shape(&tokens)?;
    let first = tokens.first().map_or(0..0, |token| token.span.range());
    let mode = match &*source[first.clone()].to_ascii_uppercase() {
        "EXPLAIN" => Mode::Explain,
        "PROFILE" => Mode::Profile,
        _ => Mode::Run,
    };
    if mode != Mode::Run {
        source.replace_range(first.clone(), &" ".repeat(first.len()));
    }
    for pair in tokens.windows(2) {
        match (pair[0].kind, pair[1].kind) {
            // The parser finds that this is a function only by failing and trying again, and may
            // then blame it for a later mistake. So it gets another name, and the binder the text.
            (TokenKind::Keyword(Keyword::Collect), TokenKind::LeftParen) => {
                source.replace_range(pair[0].span.range(), "_ollect");
            }
            (TokenKind::Keyword(Keyword::Call), TokenKind::LeftBrace) => {
                let message = "CALL { … } is not supported: use COLLECT { … } and UNWIND";
                return Err(Error::new(ErrorKind::Unsupported, message).at(pair[0].span.start));
            }
            _ => {}
        }
    }
    for around in tokens.windows(3).filter(|around| is_variable(around)) {
        let start = around[1].span.start;
        source.replace_range(start..start + 1, "_");
    }
    let parsed = open_cypher::parse(&source).map_err(|errors| {
        let errors = || errors.diagnostics().iter().filter(|found| found.is_error());
        // An unclosed bracket is reported where it opens, but the mistake is further on.
        let exact = errors().find(|found| found.code != DiagnosticCode::UnclosedDelimiter);
        let first = exact
            .or(errors().next())
            .expect("a failure has a diagnostic");
        syntax_error(text, &tokens, first)
    })?;
    match parsed.program.statements.into_iter().next().map(|s| s.kind) {
        Some(StatementKind::Query(statement)) => Ok((statement.query, mode)),
        _ => Err(Error::new(ErrorKind::Syntax, "the statement is empty").at(0)),
    }
}
