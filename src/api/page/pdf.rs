//! [`Pdf`], the step that prints a page.

use std::pin::Pin;

use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::driver::{self, PdfLayout};
use crate::error::Result;

/// The width and the height of each paper format, in millimetres.
const FORMATS: [(&str, [f64; 2]); 6] = [
    ("A3", [297.0, 420.0]),
    ("A4", [210.0, 297.0]),
    ("A5", [148.0, 210.0]),
    ("Legal", [215.9, 355.6]),
    ("Letter", LETTER),
    ("Tabloid", [279.4, 431.8]),
];

const LETTER: [f64; 2] = [215.9, 279.4];

/// A step that prints the settled page with its styles for print, and gives the bytes of the PDF.
/// The paper is Letter, upright and without margins, unless the options say otherwise.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Pdf {
    builder: StepBuilder,
    layout: PdfLayout,
}

step_options!(Pdf);

impl Pdf {
    pub(super) fn new(mut builder: StepBuilder) -> Self {
        builder.plan.allows_busy_page = true;
        builder.plan.options.timeout = Some(builder.scope.settings().navigation_timeout);
        let layout = PdfLayout {
            paper: LETTER,
            margins: [0.0; 4],
            is_landscape: false,
            prints_background: false,
            scale: 1.0,
            page_ranges: Vec::new(),
        };
        Self { builder, layout }
    }

    /// Sets the paper: `A3`, `A4`, `A5`, `Legal`, `Letter` or `Tabloid`.
    pub fn format(self, format: impl AsRef<str>) -> Self {
        let format = format.as_ref();
        match FORMATS.iter().find(|(name, _)| name.eq_ignore_ascii_case(format)) {
            Some((_, [width, height])) => self.paper_size(*width, *height),
            None => {
                let known = FORMATS.map(|(name, _)| name).join(", ");
                self.require(false, &format!("there is no format {format:?}; those are {known}"))
            }
        }
    }

    /// Sets the width and the height of the paper, in millimetres.
    pub fn paper_size(mut self, width: f64, height: f64) -> Self {
        self.layout.paper = [width, height];
        let is_valid = [width, height].iter().all(|side| (1.0..=5000.0).contains(side));
        self.require(is_valid, "a side of the paper is from 1 to 5000 mm")
    }

    /// Sets the margins, in millimetres.
    pub fn margins(mut self, top: f64, right: f64, bottom: f64, left: f64) -> Self {
        self.layout.margins = [top, right, bottom, left];
        let is_valid = self.layout.margins.iter().all(|margin| (0.0..=5000.0).contains(margin));
        self.require(is_valid, "a margin is from 0 to 5000 mm")
    }

    /// Sets whether the paper lies on its side.
    pub fn landscape(mut self, is_landscape: bool) -> Self {
        self.layout.is_landscape = is_landscape;
        self
    }

    /// Sets whether background colours and images are printed.
    pub fn print_background(mut self, is_printed: bool) -> Self {
        self.layout.prints_background = is_printed;
        self
    }

    /// Sets by how much the content is enlarged, from 0.1 to 2.
    pub fn scale(mut self, scale: f64) -> Self {
        self.layout.scale = scale;
        self.require((0.1..=2.0).contains(&scale), "the scale is from 0.1 to 2")
    }

    /// Prints only these pages, such as `1-3, 7`.
    pub fn page_ranges(mut self, ranges: impl AsRef<str>) -> Self {
        self.layout.page_ranges =
            ranges.as_ref().split(',').map(|it| it.replace(' ', "")).collect();
        let is_number = |text: &str| text.parse::<u32>().is_ok_and(|number| number > 0);
        let is_valid = self.layout.page_ranges.iter().all(|range| match range.split_once('-') {
            Some((first, "")) => is_number(first),
            Some(("", last)) => is_number(last),
            Some((first, last)) => is_number(first) && is_number(last),
            None => is_number(range),
        });
        self.require(is_valid, "the page ranges are numbers from 1, such as `1-3, 7`")
    }

    fn require(mut self, is_valid: bool, mistake: &str) -> Self {
        if !is_valid {
            self.builder.plan.mistake = Some(mistake.to_owned());
        }
        self
    }
}

impl IntoFuture for Pdf {
    type Output = Result<Vec<u8>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let step = self.builder.step_with(self.layout, |attempt, layout| {
            Box::pin(async move { driver::page::pdf(attempt.scope.page()?, layout).await })
        });
        step.into_future()
    }
}
