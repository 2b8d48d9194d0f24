//! The mouse and the keyboard. Their events are the browser's own, as a person's would be.

use super::Browser;
use crate::wait::eventually;
use anyhow::Result;
use serde_json::{Value, json};
use std::path::Path;

/// WebDriver's characters for the keys that type none.
pub mod key {
    pub const BACKSPACE: &str = "\u{e003}";
    pub const TAB: &str = "\u{e004}";
    pub const ENTER: &str = "\u{e007}";
    pub const SHIFT: &str = "\u{e008}";
    pub const CONTROL: &str = "\u{e009}";
    pub const ESCAPE: &str = "\u{e00c}";
    pub const LEFT: &str = "\u{e012}";
    pub const UP: &str = "\u{e013}";
    pub const RIGHT: &str = "\u{e014}";
    pub const DOWN: &str = "\u{e015}";
    pub const DELETE: &str = "\u{e017}";
}

impl Browser {
    /// Clicks the first visible match of a CSS selector, as soon as it can be clicked.
    pub async fn click(&self, selector: &str) -> Result<()> {
        self.click_text(selector, "").await
    }

    /// Clicks the first visible match that has this text in it.
    pub async fn click_text(&self, selector: &str, text: &str) -> Result<()> {
        self.act(selector, text, "click", json!({})).await
    }

    /// Presses the button, or follows the link that looks like one, with this text. An open dialog goes first.
    pub async fn push(&self, label: &str) -> Result<()> {
        self.click_text(":is(dialog[open], body:not(:has(dialog[open]))) :is(button, .button):not(:disabled)", label)
            .await
    }

    /// Types over what a control holds.
    pub async fn fill(&self, selector: &str, text: &str) -> Result<()> {
        let keys = format!("{}a\u{e000}{}", key::CONTROL, if text.is_empty() { key::BACKSPACE } else { text });
        self.act(selector, "", "value", json!({"text": keys})).await
    }

    /// Gives a file to an `<input type="file">`, which may be hidden.
    pub async fn upload(&self, selector: &str, file: &Path) -> Result<()> {
        let input = self.driver.post("/element", json!({"using": "css selector", "value": selector})).await?;
        self.driver.post(&format!("/element/{}/value", super::id_of(&input)?), json!({"text": file})).await.map(drop)
    }

    async fn act(&self, selector: &str, text: &str, command: &str, body: Value) -> Result<()> {
        let acted = eventually(&format!("{selector} with {text:?} to take a {command}"), async || {
            let element = self.find(selector, text).await?;
            self.driver.post(&format!("/element/{}/{command}", super::id_of(&element)?), body.clone()).await
        })
        .await;
        self.explained(acted).await.map(drop)
    }

    /// Presses and releases each key in turn, wherever the focus is.
    pub async fn press(&self, keys: &str) -> Result<()> {
        self.press_with(&[], keys).await
    }

    /// The same, while modifiers such as [`key::CONTROL`] are held.
    pub async fn press_with(&self, held: &[&str], keys: &str) -> Result<()> {
        let stroke = |kind: &str, key: &str| json!({"type": kind, "value": key});
        let typed = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| stroke(kind, &key.to_string())));
        let [down, up] = ["keyDown", "keyUp"].map(|kind| held.iter().map(move |key| stroke(kind, key)));
        let actions: Vec<_> = down.chain(typed).chain(up).collect();
        self.perform(json!({"type": "key", "id": "keyboard", "actions": actions})).await
    }

    /// Drags from the middle of one element to that many pixels right of and below the middle of another.
    pub async fn drag(&self, from: &str, to: &str, (x, y): (i32, i32)) -> Result<()> {
        let (from, to) = (self.element(from, "").await?, self.element(to, "").await?);
        let actions = json!([
            {"type": "pointerMove", "origin": from, "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": 8, "y": 8},
            {"type": "pointerMove", "origin": to, "x": x, "y": y},
            {"type": "pointerUp", "button": 0},
        ]);
        self.perform(json!({"type": "pointer", "id": "mouse", "actions": actions})).await
    }

    /// Any WebDriver input source, with its actions.
    pub async fn perform(&self, source: Value) -> Result<()> {
        self.driver.post("/actions", json!({"actions": [source]})).await.map(drop)
    }
}
