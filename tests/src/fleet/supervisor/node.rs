//! A real node: containerd, a kubelet and kube-proxy, in their cluster's private namespaces.

use super::{
    Programs, dns,
    network::{self, run},
};
use crate::{
    fleet::{BUSYBOX, Cluster, layout::Site},
    wait::eventually,
};
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Node;
use kube::Api;
use serde_json::json;
use std::{fs, path::PathBuf};

/// What a kubelet sets in `/proc/sys`. No namespace confines these, and two of them make the machine reboot on a fault.
const KERNEL_SETTINGS: [(&str, &str); 6] = [
    ("vm/overcommit_memory", "1"),
    ("vm/panic_on_oom", "0"),
    ("kernel/panic", "10"),
    ("kernel/panic_on_oops", "1"),
    ("kernel/keys/root_maxkeys", "1000000"),
    ("kernel/keys/root_maxbytes", "25000000"),
];

pub(super) async fn start(
    site: &Site,
    cluster: &Cluster,
    index: u8,
    images: &[PathBuf],
    programs: &Programs,
) -> Result<()> {
    ensure!(site.holder.is_some(), "a kubelet may only run in private namespaces");
    make_private_mounts(site).await?;
    write_settings(site, index)?;

    programs.launch(site, "containerd", &[format!("--config={}", site.file("containerd.toml"))])?;
    let ctr = async |arguments: &[&str]| run(site.ctr(), arguments, "").await;
    eventually("containerd", async || ctr(&["version"]).await).await?;
    for image in images {
        ctr(&["images", "import", &image.to_string_lossy()]).await?;
    }

    let identity = [format!("--kubeconfig={}", site.file("kubeconfig")), format!("--hostname-override={}", site.name)];
    let kubelet = [format!("--config={}", site.file("kubelet.json")), format!("--node-ip={}", site.fabric)];
    programs.launch(site, "kubelet", &[&identity[..], &kubelet].concat())?;
    // A user namespace may not change the connection tracker's settings.
    let proxy = [
        "--proxy-mode=iptables",
        "--conntrack-max-per-core=0",
        "--conntrack-tcp-timeout-established=0",
        "--conntrack-tcp-timeout-close-wait=0",
        "--feature-gates=KubeletInUserNamespace=true",
    ];
    programs.launch(site, "kube-proxy", &[&identity[..], &proxy.map(String::from)].concat())?;

    let nodes = Api::<Node>::all(cluster.client());
    eventually("the node to take pods", async || {
        let taints = nodes.get(&site.name).await?.spec.context("it has no spec")?.taints.unwrap_or_default();
        ensure!(taints.is_empty(), "it has the taints {taints:?}");
        Ok(())
    })
    .await
}

/// The kubelet, containerd and the network plugins write to fixed paths, so each node gets its own.
async fn make_private_mounts(site: &Site) -> Result<()> {
    for folder in ["/run/containerd", "/run/netns", "/var/lib", "/var/log"] {
        fs::create_dir_all(folder)?;
        run(site.command("mount"), &["-t", "tmpfs", "node", folder], "").await?;
    }
    for (setting, value) in KERNEL_SETTINGS {
        let stand_in = site.file(&setting.replace('/', "."));
        fs::write(&stand_in, value)?;
        run(site.command("mount"), &["--bind", &stand_in, &format!("/proc/sys/{setting}")], "").await?;
    }
    run(site.command("mount"), &["--make-rshared", "/"], "").await?;
    run(site.command("hostname"), &[&site.name], "").await
}

fn write_settings(site: &Site, index: u8) -> Result<()> {
    let addresses = json!({"type": "host-local", "subnet": network::pods(index), "routes": [{"dst": "0.0.0.0/0"}]});
    let bridge = json!({"type": "bridge", "isGateway": true, "ipMasq": true, "hairpinMode": true, "ipam": addresses});
    fs::create_dir_all(site.file("cni"))?;
    let network = json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]});
    fs::write(site.file("cni/pods.conflist"), network.to_string())?;

    let (folder, plugins) = (site.folder.display(), xtask::tools::CNI_PLUGINS);
    let containerd = format!(
        r#"version = 2
root = "/var/lib/containerd"
state = "{folder}/containerd-state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "{folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
cni = {{ bin_dir = "{plugins}", conf_dir = "{folder}/cni" }}
restrict_oom_score_adj = true
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
"#
    );
    fs::write(site.file("containerd.toml"), containerd)?;

    let kubelet = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": format!("unix://{folder}/containerd.sock"),
        "volumePluginDir": site.file("volume-plugins"),
        "featureGates": {"KubeletInUserNamespace": true, "InPlacePodVerticalScaling": false},
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "kubeAPIQPS": 500, "kubeAPIBurst": 1000,
        "resolvConf": "", "clusterDNS": [site.fabric], "clusterDomain": dns::DOMAIN,
        // The node shares this machine, so it enforces no limits and evicts nothing.
        "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false,
        "localStorageCapacityIsolation": false, "imageGCHighThresholdPercent": 100,
        "evictionHard": {"imagefs.available": "0%", "nodefs.available": "0%"},
    });
    Ok(fs::write(site.file("kubelet.json"), kubelet.to_string())?)
}
