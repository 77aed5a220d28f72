//! Picking the wanted facts out of one firm's document. The other tags are skipped unparsed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::unreadable;
use crate::Result;

/// Annual and quarterly reports, with their amendments. Current reports and proxy statements carry
/// facts too, but those are recast or partial.
const FORMS: [&str; 4] = ["10-K", "10-Q", "20-F", "40-F"];
const TAXONOMIES: [&str; 2] = ["us-gaap", "ifrs-full"];

/// The lines to read. The first is total assets, which marks the periods that have a balance sheet.
pub struct Lines {
    /// Each tag's line, and its rank among that line's tags.
    tags: FxHashMap<String, (usize, usize)>,
    pub(super) is_flow: Vec<bool>,
    /// A figure below this share of another tag's, in the same filing, is only a part of the line.
    pub(super) part_below: Vec<f64>,
}

impl Lines {
    /// Takes, for each line, whether it is a flow, `part_below`, and its tags from the most preferred.
    pub fn new(lines: Vec<(bool, f64, Vec<String>)>) -> Self {
        let is_flow = lines.iter().map(|line| line.0).collect();
        let part_below = lines.iter().map(|line| line.1).collect();
        let mut tags = FxHashMap::default();
        for (line, (_, _, names)) in lines.into_iter().enumerate() {
            tags.extend(names.into_iter().enumerate().map(|(rank, tag)| (tag, (line, rank))));
        }
        Self { tags, is_flow, part_below }
    }
}

/// One reported value. Dates are days since 1970, and a balance starts on the day that it ends.
#[derive(Clone, Copy)]
pub struct Fact {
    pub line: usize,
    pub rank: usize,
    pub start: i32,
    pub end: i32,
    pub filed: i32,
    pub value: f64,
}

/// A firm's wanted facts, by currency.
pub struct Facts {
    pub cik: String,
    pub name: String,
    pub by_currency: BTreeMap<String, Vec<Fact>>,
}

#[derive(Deserialize)]
struct Document<'a> {
    /// A number in most documents, and text in some.
    cik: Option<&'a RawValue>,
    #[serde(rename = "entityName")]
    name: Option<String>,
    #[serde(borrow, default)]
    facts: FxHashMap<Cow<'a, str>, FxHashMap<Cow<'a, str>, &'a RawValue>>,
}

#[derive(Deserialize)]
struct Tag<'a> {
    #[serde(borrow, default)]
    units: FxHashMap<String, Vec<Entry<'a>>>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    start: Option<&'a str>,
    end: Option<&'a str>,
    filed: Option<&'a str>,
    val: Option<f64>,
    #[serde(borrow, default)]
    form: Form<'a>,
}

/// Some writers escape the slash of "10-K/A", and then the text cannot be borrowed.
#[derive(Default, Deserialize)]
struct Form<'a>(#[serde(borrow)] Cow<'a, str>);

pub fn document(bytes: &[u8], lines: &Lines) -> Result<Facts> {
    let text = std::str::from_utf8(bytes).map_err(unreadable)?.trim_start_matches('\u{feff}');
    let document: Document = serde_json::from_str(text).map_err(unreadable)?;
    let mut by_currency = BTreeMap::<String, Vec<Fact>>::new();
    for (tag, json) in TAXONOMIES.iter().filter_map(|&name| document.facts.get(name)).flatten() {
        let Some(&(line, rank)) = lines.tags.get(tag.as_ref()) else { continue };
        let tag: Tag = serde_json::from_str(json.get()).map_err(unreadable)?;
        for (currency, entries) in tag.units {
            let facts = entries.iter().filter_map(|entry| entry.fact(line, rank));
            by_currency.entry(currency).or_default().extend(facts);
        }
    }
    Ok(Facts {
        cik: document.cik.map_or("", |cik| cik.get().trim_matches('"')).to_owned(),
        name: document.name.unwrap_or_default(),
        by_currency,
    })
}

impl Entry<'_> {
    fn fact(&self, line: usize, rank: usize) -> Option<Fact> {
        FORMS.iter().find(|form| self.form.0.starts_with(**form))?;
        let end = day(self.end?)?;
        let start = self.start.map_or(Some(end), day)?;
        let filed = day(self.filed?)?;
        // A period that ends after its filing has a mistyped date.
        (end <= filed).then_some(Fact { line, rank, start, end, filed, value: self.val? })
    }
}

fn day(date: &str) -> Option<i32> {
    Some(date.parse::<chrono::NaiveDate>().ok()?.to_epoch_days())
}
