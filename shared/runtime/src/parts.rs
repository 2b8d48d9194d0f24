//! Running a program's long-lived parts in one task, so that they can borrow from each other.

use futures::{StreamExt, stream::FuturesUnordered};

/// Runs a future that is polled only when it was woken itself, and not whenever its task is.
pub async fn apart(part: impl Future) {
    FuturesUnordered::from_iter([part]).next().await;
}

/// As `tokio::join!`, with each future run [`apart`] and its output dropped.
#[macro_export]
macro_rules! side_by_side {
    ($($part:expr),+ $(,)?) => {{
        ::tokio::join!($($crate::apart($part)),+);
    }};
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, future::poll_fn, task::Poll};

    use futures::FutureExt;

    #[test]
    fn a_busy_part_does_not_have_a_resting_one_polled() {
        let (resting_polls, busy_polls) = (Cell::new(0), Cell::new(0));
        let count = |polls: &Cell<u32>| {
            polls.set(polls.get() + 1);
            Poll::<()>::Pending
        };
        let resting = poll_fn(|_| count(&resting_polls));
        let busy = poll_fn(|context| {
            context.waker().wake_by_ref();
            count(&busy_polls)
        });
        let mut both = Box::pin(async { side_by_side!(resting, busy) });
        assert!((0..10).all(|_| both.as_mut().now_or_never().is_none()));
        assert!(busy_polls.get() >= 10);
        assert_eq!(resting_polls.get(), 1);
    }
}
