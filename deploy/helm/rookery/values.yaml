image:
  # Build deploy/Dockerfile, and push it where the cluster can pull it.
  repository: rookery
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of your own with the keys `admin` and `worker`. Without one, tokens are generated at the
# first install. Give a Secret if the chart is rendered away from the cluster, as by `helm template`.
tokensSecret: ""

database:
  # A Secret with the key `url`, such as postgres://USER:PASSWORD@HOST/DATABASE. The arbiters then
  # keep everything in that PostgreSQL, and have no volume. Without it, one arbiter uses SQLite.
  urlSecret: ""
  # A Secret with the key `ca.crt`, if the system's roots have not signed the server's certificate.
  # End the URL with ?sslmode=verify-full&sslrootcert=/secrets/database/ca.crt.
  caSecret: ""

arbiter:
  # The default is 2 with a database. Without one it is 1, and more are refused.
  replicas: null
  # More flags, such as --lease=60.
  args: []
  # Used only without a database. SQLite needs a block device, and not a network file system.
  storage: 20Gi
  storageClass: ""
  resources:
    requests: { cpu: 500m, memory: 512Mi }

redis:
  image: redis:7.4
  # A Secret with the key `url`, to use a Redis of your own instead.
  urlSecret: ""

worker:
  # Games at once in each pod. Request a core for each game.
  slots: 2
  args: []
  # How long a pod may go on to finish its games. Games that take longer are played again.
  drainSeconds: 600
  # A limit that is not given is the same as its request.
  resources:
    requests: { cpu: "2", memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  # Used only without autoscaling.
  replicas: 2
  autoscaling:
    # Autoscaling needs rookery_queue_depth as an external metric, or the pods stay at `minReplicas`.
    enabled: true
    minReplicas: 1
    maxReplicas: 20
    # The autoscaler aims for one pod for this many waiting jobs.
    jobsPerWorker: 8
