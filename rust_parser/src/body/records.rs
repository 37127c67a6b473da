//! Adding what a scanned block holds to the note: its fields, its task, its tags and its links.

use super::blocks::Role;
use super::properties::{self, Outcome};
use super::statements::Typed;
use super::{Body, Extras, fields, mentions, near_links, tasks};
use crate::extensions::is_attachment_path;
use crate::inline::{Hint, Kind, Mark, MarkdownLink};
use crate::links::{self, LinkStyle};
use crate::logseq::is_bracketed_tag;
use crate::{Dialect, InlineField, Refusal, Relation, Span, notion};

/// The relation that a mark stands for, if it is the end of a Markdown link that makes one.
pub(crate) fn markdown_link(
    source: &str,
    mark: &Mark,
    hints: &[Hint],
    style: LinkStyle,
) -> Option<Relation> {
    let tail = mark.span.clone();
    match mark.kind {
        Kind::Destination(hint) => links::markdown(source, hints[hint].link.as_ref()?, tail, style),
        Kind::LooseDestination(open) => {
            let (url, is_image) = (tail.start + 2..tail.end - 1, source[..open].ends_with('!'));
            let link = MarkdownLink {
                start: open - usize::from(is_image),
                is_image,
                url: source[url.clone()].into(),
                path_span: links::path_of(source, url),
            };
            links::markdown(source, &link, tail, style)
        }
        _ => None,
    }
}

impl Body<'_, '_> {
    /// Records the block that was scanned last. `text` is the part of it that is Markdown.
    pub(super) fn record(
        &mut self,
        index: usize,
        text: Span,
        typed: Option<Typed>,
        extras: &Extras,
    ) -> Result<(), Refusal> {
        let block = &self.blocks[index];
        let is_logseq = self.scanner.dialect == Dialect::Logseq;
        if !(is_logseq && properties::is_quoted(&self.reader.source[text.clone()])) {
            self.record_tags();
        }
        if !self.reader.wants_statements {
            return Ok(());
        }
        for &(at, near) in &self.scanner.near_links {
            self.reader.warn(at, near_links::message(near).into());
        }
        if matches!(block.role, Role::Item { is_first: true, .. })
            && text.start == block.span.start
            && let Some(mut task) = tasks::read(&self.marked(), block.span.clone(), text.end)
        {
            task.line = self.reader.lines.number(block.span.start);
            let dates = std::mem::take(&mut task.fields);
            if self.reader.add_task(task) {
                self.task = Some(self.reader.note.tasks.len() - 1);
                dates
                    .into_iter()
                    .for_each(|date| self.give_task(date, text.start));
            }
        }
        let (first_field, first_link) = (
            self.reader.note.fields.len(),
            self.reader.note.relations.len(),
        );
        if let Some(unmarked) = self.record_fields(index, text.clone()) {
            self.record_links(&block.span, typed, extras)?;
            let unmarked = unmarked.into_iter().chain(match self.reader.style {
                style if style.dialect == Dialect::Logseq => {
                    mentions::of_logseq(&self.marked(), &text)
                }
                style if style.is_dendron() => mentions::of_dendron(&self.marked(), &text),
                _ => Vec::new(),
            });
            for link in unmarked {
                self.reader.add_relation(link, &block.span)?;
            }
        }
        let note = &mut self.reader.note;
        type_links(
            &note.fields[first_field..],
            &mut note.relations[first_link..],
        );
        Ok(())
    }

    fn record_tags(&mut self) {
        let (source, is_logseq) = (self.reader.source, self.scanner.dialect == Dialect::Logseq);
        for Mark { kind, span } in &self.scanner.marks {
            if *kind == Kind::Tag {
                self.reader.add_inline_tag(span.clone());
            } else if is_logseq && *kind == Kind::Wikilink && is_bracketed_tag(source, span) {
                // A tag ends with its line, though a link may be wrapped.
                if !source[span.clone()].contains(['\n', '\r']) {
                    self.reader.add_inline_tag(span.start + 2..span.end - 2);
                }
            }
        }
    }

    /// Records the block's fields. Returns the links in them that the scanner does not mark, or
    /// `None` if the block has no links at all.
    fn record_fields(&mut self, index: usize, text: Span) -> Option<Vec<Relation>> {
        let (source, style) = (self.reader.source, self.reader.style);
        let role = &self.blocks[index].role;
        let (mut found, mut unmarked) = (Vec::new(), Vec::new());
        if style.dialect == Dialect::Notion
            && index == 1
            && matches!(role, Role::Prose)
            && self.reader.note.top_heading().is_some()
        {
            found = notion::properties(source, text.clone(), self.path);
            let pages = found
                .iter()
                .flat_map(|field| notion::related_pages(source, &field.value_span));
            unmarked.extend(
                pages.filter_map(|(link, tail)| links::markdown(source, &link, tail, style)),
            );
        }
        if found.is_empty() && self.has_fields && !matches!(role, Role::Heading { .. }) {
            fields::find(&self.marked(), text.clone(), &mut found);
        }
        if matches!(role, Role::Property { .. })
            && let Some(date) = tasks::planned_date(&source[text.clone()])
        {
            self.give_task(date, text.start);
        }
        let mut has_links = true;
        for mut field in found {
            field.line = self.reader.lines.number(field.span.start);
            if style.dialect == Dialect::Logseq && field.span == text {
                let of_page = matches!(role, Role::Property { of_page: true });
                match properties::interpret(self.reader, &field, of_page, self.owner.clone()) {
                    Outcome::Field(links) => unmarked.extend(links),
                    Outcome::Text => has_links = false,
                    Outcome::Nothing => continue,
                }
            }
            let (pair, start) = (
                self.task.map(|_| (field.key.clone(), field.value.clone())),
                field.span.start,
            );
            if self.reader.add_field(field)
                && let Some(pair) = pair
            {
                self.give_task(pair, start);
            }
        }
        has_links.then_some(unmarked)
    }

    /// Gives a field to the task that the block belongs to, if any. `at` is where it is written.
    fn give_task(&mut self, field: (String, String), at: usize) {
        let Some(task) = self.task else { return };
        match tasks::due(&field, self.reader.options) {
            Some(Ok(due)) => _ = self.reader.note.tasks[task].due.get_or_insert(due),
            Some(Err(reason)) => self.reader.warn(at, format!("`due`: {reason}")),
            None => {}
        }
        self.reader.note.tasks[task].fields.push(field);
    }

    /// Adds the block's Markdown links, and then its wikilinks.
    fn record_links(
        &mut self,
        block: &Span,
        typed: Option<Typed>,
        extras: &Extras,
    ) -> Result<(), Refusal> {
        let (source, style) = (self.reader.source, self.reader.style);
        for mark in &self.scanner.marks {
            if let Some(mut link) = markdown_link(source, mark, self.hints, style) {
                link.span.start = link.span.start.max(block.start);
                self.reader.add_relation(link, block)?;
            }
        }
        for Mark { span, .. } in self
            .scanner
            .marks
            .iter()
            .filter(|mark| mark.kind == Kind::Wikilink)
        {
            let Some(mut link) = links::wikilink(source, span.clone(), style) else {
                if source[span.clone()].contains(char::is_alphanumeric) {
                    self.reader
                        .warn(span.start, "this link names no note".into());
                }
                continue;
            };
            if let Some(typed) = typed.as_ref().filter(|typed| span.end <= typed.links_end) {
                link.verb = Some(typed.verb.clone());
                link.tags.clone_from(&typed.tags);
                link.context.clone_from(&typed.context);
                link.subject.clone_from(&extras.subject);
                link.subject_span.clone_from(&extras.subject_span);
                link.attributes.clone_from(&extras.attributes);
            }
            link.optional = style.dialect == Dialect::Logseq && is_bracketed_tag(source, span);
            if !self.definitions.is_empty() && style.dialect != Dialect::Obsidian {
                self.add_definition(&mut link);
            }
            self.reader.add_relation(link, block)?;
        }
        Ok(())
    }

    /// Foam writes a link definition for each wikilink, with the path of the note that it means.
    fn add_definition(&self, link: &mut Relation) {
        let source = self.reader.source;
        let label = source[link.span.clone()].trim_start_matches('!');
        if let Some((url, span)) = self
            .definitions
            .get(&label[2..label.len() - 2].to_lowercase())
            && span.len() <= DEFINITION_BYTES
            && !links::has_scheme(url)
            && !link.target.is_empty()
        {
            let (path, _) = links::split_url(url);
            if !path.is_empty() && !is_attachment_path(&path) {
                link.defined_path = Some(path);
                link.defined_span = Some(links::defined_path_span(source, span.clone()));
            }
        }
    }
}

/// Each use of a definition copies its path, so a longer one is not followed.
const DEFINITION_BYTES: usize = 1024;

/// Gives each untyped link in a field's value that field's key for its verb.
fn type_links(fields: &[InlineField], links: &mut [Relation]) {
    for link in links
        .iter_mut()
        .filter(|link| !fields.is_empty() && link.verb.is_none())
    {
        let at = fields.partition_point(|field| field.value_span.end < link.span.end);
        if let Some(field) = fields
            .get(at)
            .filter(|field| field.value_span.start <= link.span.start)
        {
            link.verb = Some(field.key.clone());
        }
    }
}
