//! Why an action did not succeed, and whether to try it again.

use transship_snapshot::seal::SealError;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It is reported as trouble and tried again.
    #[error("{0}")]
    Passing(String),
    /// Nothing is amiss, and it is tried again.
    #[error("the snapshot is still being sealed")]
    Early,
    /// It is not tried again under the same order.
    #[error("{0}")]
    Refused(String),
}

impl From<SealError> for Failure {
    fn from(error: SealError) -> Self {
        match error {
            SealError::NoRandomness => Self::Passing(error.to_string()),
            _ => Self::Refused(error.to_string()),
        }
    }
}
