# Give your controller the settings of ../nginx.conf: sockets, no buffering, a long read timeout and large bodies.
# Imports take up to 2 GB. Pass those on unbuffered, so that Cocreate can refuse a stranger's at once.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: cocreate
spec:
  tls:
    - hosts: [write.example.org]
      secretName: cocreate-tls
  rules:
    - host: write.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: cocreate
                port:
                  name: http
