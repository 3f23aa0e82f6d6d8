//! Writes a page's outline, a part of it, or the change between two outlines as text of a bounded
//! size. The texts of the lines have been masked already, so that no cut goes through a secret.

use std::collections::{HashMap, HashSet};

use super::references::ReferencedLine;
use crate::mcp::answer::{Answer, lines_that_fit, shortened};

const MOST_BYTES_OF_OUTLINE: usize = 6000;
/// `open` and `act` show less, since the agent has not asked for the outline.
const MOST_BYTES_UNASKED: usize = 3000;
const MOST_BYTES_OF_REMOVALS: usize = 600;
const LONGEST_TEXT: usize = 200;
/// The limit for a text when the agent has asked for its element.
const LONGEST_TEXT_OF_ONE_ELEMENT: usize = 1800;
const LONGEST_URL: usize = 80;
const DEEPEST_INDENT: usize = 20;

/// A page as it was at one moment.
#[derive(Clone, Default)]
pub struct PageView {
    /// The page's variable, its URL and its title.
    pub heading: String,
    pub url: String,
    pub lines: Vec<ReferencedLine>,
}

/// Writes a line without its indentation, as in `e7 checkbox "Done" [checked]`.
fn describe(ReferencedLine { number, line }: &ReferencedLine, longest_text: usize) -> String {
    let mut text = number.map_or(line.role.clone(), |number| format!("e{number} {}", line.role));
    if !line.name.is_empty() {
        text += &format!(" {:?}", shortened(&line.name, longest_text));
    }
    text.extend(line.marks.iter().map(|mark| format!(" [{mark}]")));
    text.extend(line.url.iter().map(|url| format!(" → {}", shortened(url, LONGEST_URL))));
    let own_text = line.text.iter().map(|it| shortened(it, longest_text).replace('\n', r"\n"));
    text.extend(own_text.map(|own_text| format!(": {own_text}")));
    text
}

/// Whether a line is a text that only repeats the name of a neighbour, as a field's label does.
fn is_label(lines: &[ReferencedLine], at: usize) -> bool {
    let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| lines.get(at));
    let mut controls = neighbours.filter(|other| other.line.is_control);
    lines[at].number.is_none()
        && controls.any(|control| lines[at].line.text.as_ref() == Some(&control.line.name))
}

fn without_labels(lines: &[ReferencedLine]) -> Vec<&ReferencedLine> {
    (0..lines.len()).filter(|at| !is_label(lines, *at)).map(|at| &lines[at]).collect()
}

/// Writes the `shown` lines of `all`, each indented by the number of its ancestors that are shown.
fn indented(shown: &[&ReferencedLine], all: &[ReferencedLine], longest_text: usize) -> Vec<String> {
    let mut texts = Vec::new();
    let mut depths_of_ancestors: Vec<usize> = Vec::new();
    for it in all {
        depths_of_ancestors.retain(|depth| *depth < it.line.depth);
        if shown.get(texts.len()).is_some_and(|next| std::ptr::eq(*next, it)) {
            let indent = " ".repeat(depths_of_ancestors.len().min(DEEPEST_INDENT));
            texts.push(indent + &describe(it, longest_text));
            depths_of_ancestors.push(it.line.depth);
        }
    }
    texts
}

/// Returns the line at `at` with the lines of its element's content.
pub fn with_content(lines: &[ReferencedLine], at: usize) -> &[ReferencedLine] {
    let inner = lines[at + 1..].iter().take_while(|it| it.line.depth > lines[at].line.depth);
    &lines[at..=at + inner.count()]
}

/// Keeps the lines that have `text`. A line within a row brings its whole row.
fn containing<'a>(lines: &'a [ReferencedLine], text: &str) -> Vec<&'a ReferencedLine> {
    let text = text.to_lowercase();
    let mut is_kept = vec![false; lines.len()];
    let mut ancestors: Vec<usize> = Vec::new();
    for (at, it) in lines.iter().enumerate() {
        ancestors.retain(|outer| lines[*outer].line.depth < it.line.depth);
        if describe(it, usize::MAX).to_lowercase().contains(&text) {
            let is_row = |outer: &&usize| matches!(&*lines[**outer].line.role, "row" | "listitem");
            let first = ancestors.iter().rfind(is_row).copied().unwrap_or(at);
            is_kept[first..first + with_content(lines, first).len()].fill(true);
        }
        ancestors.push(at);
    }
    let kept = (0..lines.len()).filter(|at| is_kept[*at] && !is_label(lines, *at));
    kept.map(|at| &lines[at]).collect()
}

fn page_of_lines(heading: &str, lines: Vec<String>, offset: usize, most_bytes: usize) -> Answer {
    let total = lines.len();
    let shown = lines_that_fit(lines.into_iter().skip(offset), most_bytes);
    let end = offset.saturating_add(shown.len());
    let mut answer = Answer::default();
    if end < total {
        answer.notes.push(format!(
            "Cut after line {end} of {total}. Call `look` with `offset`: {end}, `find` or `within`."
        ));
    } else if shown.is_empty() {
        answer.notes.push(format!("No line is left to show, of {total}."));
    }
    answer.page_text = [vec![heading.to_owned()], shown].concat();
    answer
}

/// The answer of `look`. `lines` are those of the whole page, or of the element that was asked for.
pub fn look(
    view: &PageView,
    lines: &[ReferencedLine],
    find: Option<&str>,
    offset: usize,
) -> Answer {
    let is_narrowed = lines.len() < view.lines.len() || find.is_some();
    let longest_text = if is_narrowed { LONGEST_TEXT_OF_ONE_ELEMENT } else { LONGEST_TEXT };
    let shown = find.map_or_else(|| without_labels(lines), |text| containing(lines, text));
    let lines = indented(&shown, lines, longest_text);
    page_of_lines(&view.heading, lines, offset, MOST_BYTES_OF_OUTLINE)
}

/// The start of the outline of a page that has just been reached.
pub fn arrival(view: &PageView) -> Answer {
    let lines = indented(&without_labels(&view.lines), &view.lines, LONGEST_TEXT);
    page_of_lines(&view.heading, lines, 0, MOST_BYTES_UNASKED)
}

/// Returns the lines of `lines` that `other` does not have.
fn surplus<'a>(lines: &'a [ReferencedLine], other: &[ReferencedLine]) -> Vec<&'a ReferencedLine> {
    let mut unmatched: HashMap<String, usize> = HashMap::new();
    for line in without_labels(other) {
        *unmatched.entry(describe(line, usize::MAX)).or_default() += 1;
    }
    let is_surplus = |line: &&ReferencedLine| match unmatched.get_mut(&describe(line, usize::MAX)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    without_labels(lines).into_iter().filter(is_surplus).collect()
}

fn has_same_order(before: &PageView, after: &PageView) -> bool {
    let as_text = |line| describe(line, usize::MAX);
    before.lines.iter().map(as_text).eq(after.lines.iter().map(as_text))
}

/// How the page has changed. If most of it is new, that is its whole outline.
pub fn change(before: &PageView, after: &PageView) -> Answer {
    let numbers_of = |view: &PageView| -> HashSet<usize> {
        view.lines.iter().filter_map(|line| line.number).collect()
    };
    let (earlier, present) = (numbers_of(before), numbers_of(after));
    if before.url != after.url && earlier.intersection(&present).count() * 2 <= present.len() {
        return arrival(after);
    }
    let is_in = |numbers: &HashSet<usize>, line: &ReferencedLine| {
        line.number.is_some_and(|number| numbers.contains(&number))
    };
    let mut removed = surplus(&before.lines, &after.lines);
    removed.retain(|line| !is_in(&present, line));
    let added = surplus(&after.lines, &before.lines);
    let removals =
        indented(&removed, &before.lines, LONGEST_TEXT).into_iter().map(|text| format!("- {text}"));
    let additions = added.iter().zip(indented(&added, &after.lines, LONGEST_TEXT));
    let additions = additions
        .map(|(line, text)| format!("{} {text}", if is_in(&earlier, line) { '~' } else { '+' }));

    let mut lines = lines_that_fit(removals, MOST_BYTES_OF_REMOVALS);
    lines.extend(lines_that_fit(additions, MOST_BYTES_UNASKED));
    let mut answer = Answer::default();
    match removed.len() + added.len() - lines.len() {
        0 if lines.is_empty() && !has_same_order(before, after) => {
            answer.notes.push("Only the order of the lines has changed. Call `look`.".to_owned());
        }
        0 if lines.is_empty() => answer.notes.push("The outline has not changed.".to_owned()),
        0 => {}
        cut => answer.notes.push(format!("Cut: {cut} more lines have changed. Call `look`.")),
    }
    answer.page_text.extend((before.heading != after.heading).then(|| after.heading.clone()));
    answer.page_text.extend(lines);
    answer
}
