sshConfig: ./ssh_config
knownHosts: ./known_hosts
defaults:
  user: admin
  repository:
    url: http://198.19.186.1:37045/cuda/repos/{distro}/{arch}
    key: ./repository.pub
  cuda: 12.4
  cudnn: 9.1
  openblas: none
  keep: 3
groups:
  speech:
    openblas: distribution
    nccl: auto
    driver: 570
    libraryPath: false
    apps:
      solver:
        folder: ./solver
        build: install -D solver "$OUT/bin/solver"
        check: solver
nodes:
  node1: { cuda: 12.8 }
  node2:
    group: speech
rollout:
  canary: 0
  batch: 100%
