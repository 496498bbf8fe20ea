# Give your controller the settings of ../nginx.conf: sockets, no buffering, a long read timeout and large bodies.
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
