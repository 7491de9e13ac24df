//! The signals that ask the program to stop.

use celpack::{Error, ErrorKind};

/// Takes over SIGINT and SIGTERM at once, and gives a future that waits for either.
#[cfg(unix)]
pub(crate) fn interrupted() -> Result<impl Future<Output = ()>, Error> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt()).map_err(failed)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(failed)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Takes over Ctrl-C at once, and gives a future that waits for it.
#[cfg(windows)]
pub(crate) fn interrupted() -> Result<impl Future<Output = ()>, Error> {
    let mut interrupt = tokio::signal::windows::ctrl_c().map_err(failed)?;
    Ok(async move {
        interrupt.recv().await;
    })
}

fn failed(error: std::io::Error) -> Error {
    Error::new(ErrorKind::Retry, format!("cannot catch signals: {error}"))
}
