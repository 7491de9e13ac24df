//! Makes celpack's TLS clients in a program that links ring, with or without a default provider.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|arg| arg == "--install") {
        #[allow(deprecated, reason = "applications still do this")]
        let installed = rustls::crypto::ring::default_provider().install_default();
        assert!(installed.is_ok());
    }
    celpack::config::Config::from_path("celpack.yaml")?.load_blocking()?;

    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    #[allow(unused_variables)]
    let address = listener.local_addr()?;
    #[allow(unused_variables)]
    let (sender, first_bytes) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut first = [0];
            drop(stream.peek(&mut first));
            let _ = sender.send(first);
        }
    });

    #[cfg(feature = "oci")]
    {
        const TLS_HANDSHAKE: u8 = 0x16;

        let config = format!(
            "apiVersion: celpack.dev/v1\nkind: Config\ntrust: [{{name: acme, key: acme.pub}}]\n\
             packs: [{{image: '{address}/pack@sha256:{:064}'}}]\n",
            0
        );
        std::fs::write("pull.yaml", config)?;
        let pulled = celpack::config::Config::from_path("pull.yaml")?.load_blocking();
        assert_eq!(pulled.unwrap_err().kind(), celpack::ErrorKind::Retry);
        assert_eq!(first_bytes.try_recv()?, [TLS_HANDSHAKE]);
    }
    #[cfg(feature = "prometheus")]
    celpack::cluster::prometheus::Prometheus::builder(format!("https://{address}")).build()?;
    #[cfg(feature = "kube")]
    {
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let _entered = runtime.enter();
        let mut config = kube::Config::new(format!("https://{address}").parse()?);
        config.root_cert = Some(Vec::new());
        celpack::cluster::api::Cluster::new(config.try_into()?);
    }
    Ok(())
}
