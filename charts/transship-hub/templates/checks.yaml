{{- $values := .Values }}
{{- $tls := $values.tls }}
{{- if and $tls.existingSecret $tls.certManager.enabled }}
{{- fail "set tls.existingSecret or tls.certManager.enabled, not both" }}
{{- end }}
{{- /* Every cluster has this namespace, so only a Helm that cannot look misses it. */}}
{{- if and (include "hub.helmMakesCa" .) (not (lookup "v1" "Namespace" "" "default")) }}
{{- fail "Helm cannot see the cluster, as with `helm template`, so each render would make a new CA and lock the agents out. Set tls.certManager.enabled=true, tls.existingSecret=NAME or tls.plainHttp=true; for a preview use --dry-run=server" }}
{{- end }}
{{- if and $tls.certManager.enabled (not (include "hub.certifiedHosts" .)) }}
{{- fail "tls.certManager.issuerRef needs a name to certify: set publicUrl or tls.hosts" }}
{{- end }}
{{- if or $values.ingress.enabled $values.httpRoute.enabled }}
{{- if regexMatch "^[0-9.]*$|:" (include "hub.publicHost" .) }}
{{- fail "an Ingress or an HTTPRoute needs publicUrl, with a host name and not an address" }}
{{- end }}
{{- if trimSuffix "/" (urlParse $values.publicUrl).path }}
{{- fail "an Ingress or an HTTPRoute serves the hub at the root of its host: take the path out of publicUrl" }}
{{- end }}
{{- end }}
{{- if and $values.ingress.enabled (not $tls.plainHttp) (not $values.ingress.annotations) }}
{{- fail "an Ingress speaks plain HTTP to the hub: set tls.plainHttp=true, or ingress.annotations that make your controller use TLS" }}
{{- end }}
{{- if and $values.httpRoute.enabled (not (and $tls.plainHttp $values.httpRoute.parentRefs)) }}
{{- fail "httpRoute needs tls.plainHttp=true, and httpRoute.parentRefs to name the Gateway that ends TLS" }}
{{- end }}
{{- if and (or $values.ingress.agentsOnly $values.httpRoute.agentsOnly) (not $values.agentService.enabled) }}
{{- fail "agentsOnly needs agentService.enabled=true" }}
{{- end }}
{{- if and (or $values.metrics.serviceMonitor $values.metrics.prometheusRule) (not $values.metrics.enabled) }}
{{- fail "metrics.serviceMonitor and metrics.prometheusRule need metrics.enabled=true" }}
{{- end }}
{{- if ne (empty $values.oidc.issuer) (empty $values.oidc.clientId) }}
{{- fail "set oidc.issuer and oidc.clientId together" }}
{{- end }}
