//! The log, and the field by which one move is followed through the logs of the hub and the agents.

use std::{fmt, sync::OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tracing::{Event, Level, Span, Subscriber};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    fmt::{
        FmtContext, FormatEvent, FormatFields, FormattedFields,
        format::{JsonFields, Writer},
    },
    layer::SubscriberExt,
    registry::LookupSpan,
    util::SubscriberInitExt,
};
use transship_api::AppKey;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

/// Libraries stay silent at every level: their messages can hold whole objects, Secrets among them.
pub(crate) fn install(format: LogFormat, level: Level) {
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match *FORMAT.get_or_init(|| format) {
        LogFormat::Text => layer.boxed(),
        LogFormat::Json => layer.fmt_fields(JsonFields::new()).event_format(FlatJson).boxed(),
    };
    let _ = tracing_subscriber::registry().with(layer).with(Targets::new().with_target("transship", level)).try_init();
}

pub(crate) fn is_json() -> bool {
    FORMAT.get() == Some(&LogFormat::Json)
}

/// Gives the lines that are logged within it the field `move`, at every log level.
pub fn move_span(id: Option<&str>) -> Span {
    id.map_or_else(Span::none, |id| tracing::error_span!("during", "move" = id))
}

/// An answer to an agent's poll, with the ids of the moves that its orders serve. They are for the log alone, and so
/// travel beside the orders and not in them.
#[derive(Serialize, Deserialize)]
pub struct WithMoves<T> {
    #[serde(flatten)]
    pub answer: T,
    /// By application in the member cluster.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<(AppKey, String)>,
}

/// One object a line, with the fields of the event and of its spans all at the top.
struct FlatJson;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for FlatJson {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let fields = |text: &str| serde_json::from_str::<Map<String, Value>>(text).unwrap_or_default();
        let mut line = Map::new();
        line.insert("timestamp".to_owned(), crate::now().to_string().into());
        line.insert("level".to_owned(), event.metadata().level().as_str().into());
        for span in context.event_scope().into_iter().flat_map(|scope| scope.from_root()) {
            let extensions = span.extensions();
            line.extend(extensions.get::<FormattedFields<JsonFields>>().map(|it| fields(it)).unwrap_or_default());
        }
        let mut own = String::new();
        context.field_format().format_fields(Writer::new(&mut own), event)?;
        line.extend(fields(&own));
        writeln!(out, "{}", Value::Object(line))
    }
}
