//! Forms. `forms.js` sends each one to its route of the JSON API, with each field under its name.

use maud::{Markup, Render, html};

/// What happens once a form's call has succeeded.
#[derive(Clone, Copy)]
pub enum Then<'a> {
    Reload,
    /// Opens a path, in which `{key}` stands for that key of the answer.
    Open(&'a str),
    /// Shows the answer below the form, in the way that `forms.js` has under this name.
    Show(&'static str),
}

pub struct Form<'a> {
    id: Option<&'a str>,
    route: String,
    then: Then<'a>,
    fields: Markup,
    button: &'a str,
    question: Option<&'a str>,
    is_inline: bool,
}

impl<'a> Form<'a> {
    /// `route` is a path below `/api/v1`.
    pub fn new(id: &'a str, route: impl Into<String>, button: &'a str, fields: Markup) -> Self {
        Self {
            id: Some(id),
            route: route.into(),
            then: Then::Reload,
            fields,
            button,
            question: None,
            is_inline: false,
        }
    }

    /// A form that is only a button, and sends these fixed values.
    pub fn button(route: impl Into<String>, button: &'a str, values: &[(&str, &str)]) -> Self {
        Self::inline(
            route,
            button,
            html! { @for (name, value) in values { (hidden(name, value)) } },
        )
    }

    /// A form that is only a button, and sends these hidden fields.
    pub fn inline(route: impl Into<String>, button: &'a str, fields: Markup) -> Self {
        Self { id: None, is_inline: true, ..Self::new("", route, button, fields) }
    }

    pub fn then(self, then: Then<'a>) -> Self {
        Self { then, ..self }
    }

    /// Asks before it does what cannot be undone.
    pub fn asking(self, question: &'a str) -> Self {
        Self { question: Some(question), ..self }
    }
}

impl Render for Form<'_> {
    fn render(&self) -> Markup {
        let (open, show) = match self.then {
            Then::Reload => (None, None),
            Then::Open(path) => (Some(path), None),
            Then::Show(way) => (None, Some(way)),
        };
        html! {
            form.inline[self.is_inline].stacked[!self.is_inline] id=[self.id] method="post" action={ "/api/v1" (self.route) }
                data-api data-open=[open] data-show=[show] data-question=[self.question] {
                (self.fields)
                div { button.primary[!self.is_inline && self.question.is_none()].danger[self.question.is_some()] { (self.button) } }
                div role="alert" {}
            }
        }
    }
}

/// One labelled input. A dot in its name nests its value, and an empty one is left out of the request.
#[derive(Default)]
pub struct Field<'a> {
    label: &'a str,
    name: &'a str,
    kind: &'static str,
    value: Option<String>,
    hint: Option<&'a str>,
    example: Option<String>,
    autocomplete: Option<&'static str>,
    choices: &'a [String],
    is_required: bool,
    sends_empty: bool,
}

impl<'a> Field<'a> {
    /// `kind` is a type of HTML's `input`, or `lines`, or `list` for words with commas between them, or `item` for a list of one.
    pub fn new(label: &'a str, name: &'a str, kind: &'static str) -> Self {
        Self { label, name, kind, ..Self::default() }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn sending_empty(self) -> Self {
        Self { sends_empty: true, ..self }
    }

    pub fn value(self, value: impl ToString) -> Self {
        self.value_if(Some(value))
    }

    pub fn value_if(self, value: Option<impl ToString>) -> Self {
        Self { value: value.map(|value| value.to_string()), ..self }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn example(self, example: impl ToString) -> Self {
        Self { example: Some(example.to_string()), ..self }
    }

    pub fn autocomplete(self, what: &'static str) -> Self {
        Self { autocomplete: Some(what), ..self }
    }

    /// Offers these values, and takes others too.
    pub fn suggesting(self, choices: &'a [String]) -> Self {
        Self { choices, ..self }
    }
}

impl Render for Field<'_> {
    fn render(&self) -> Markup {
        let Self {
            label,
            name,
            kind,
            value,
            hint,
            example,
            autocomplete,
            choices,
            is_required,
            sends_empty,
        } = self;
        let (is_time, is_list) = (*kind == "datetime-local", *kind == "list");
        let (time, value) = if is_time { (value.as_ref(), None) } else { (None, value.as_ref()) };
        let step = match *kind {
            "number" => Some("any"),
            _ => is_time.then_some("1"),
        };
        let suggestions = (!choices.is_empty()).then(|| format!("choices-{name}"));
        html! { label.field {
            (label)
            @if *kind == "lines" {
                textarea name=(name) rows="6" placeholder=[example] required[*is_required] { (value.map_or("", |it| it)) }
            } @else {
                input name=(name) type=(if is_list || *kind == "item" { "text" } else { kind }) value=[value] data-time=[time] step=[step] placeholder=[example]
                    autocomplete=(autocomplete.unwrap_or("off")) list=[&suggestions] required[*is_required] data-list[is_list] data-item[*kind == "item"] data-sends-empty[*sends_empty];
            }
            @if let Some(hint) = hint { small { (hint) } }
            @if let Some(id) = &suggestions { datalist id=(id) { @for choice in *choices { option value=(choice) {} } } }
        } }
    }
}

pub fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value) data-sends-empty; }
}

/// `choices` has each value with its text.
pub fn select<'a>(
    label: &str,
    name: &str,
    choices: impl IntoIterator<Item = (&'a str, &'a str)>,
    chosen: &str,
) -> Markup {
    html! { label.field { (label) select name=(name) { @for (value, text) in choices { option value=(value) selected[value == chosen] { (text) } } } } }
}

/// Like [`select`], where each value is its own text.
pub fn select_word<'a>(
    label: &str,
    name: &str,
    words: impl IntoIterator<Item = &'a str>,
    chosen: &str,
) -> Markup {
    select(label, name, words.into_iter().map(|word| (word, word)), chosen)
}

pub fn checkbox(label: &str, name: &str, is_checked: bool) -> Markup {
    html! { label.check { input type="checkbox" name=(name) checked[is_checked]; (label) } }
}

/// Sends the list of the words that are ticked.
pub fn checklist<'a>(
    label: &str,
    name: &str,
    words: impl IntoIterator<Item = &'a str>,
    ticked: &[&str],
) -> Markup {
    html! { fieldset { legend { (label) } .checklist { @for word in words {
        label.check { input type="checkbox" name=(name) value=(word) data-list checked[ticked.contains(&word)]; span.name { (word) } }
    } } } }
}

/// Shows a secret or an address that is to be copied. A path is shown as a whole address.
pub fn copyable(label: &str, text: &str) -> Markup {
    html! { label.field { (label) input readonly value=(text) data-path=[text.starts_with('/').then_some(text)]; } }
}
