# What the server, the worker and the migration share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: cocreate
          image: cocreate
          envFrom:
            - secretRef:
                name: cocreate
          env:
            - name: COCREATE_FILES_DIR
              value: /files
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: files
              mountPath: /files
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: files
          persistentVolumeClaim:
            claimName: cocreate-files
        - name: data
          emptyDir: {}
        # An import needs three times its size here, so keep it on disk and leave it room.
        - name: tmp
          emptyDir: {}
