# Old cards beside new. `gpunode plan` shows what each node would get.
defaults:
  user: admin
  cuda: 12.8
  cudnn: 9
groups:
  training:
    nccl: auto
nodes:
  gpu[01-02]:
    group: training
  old-k40:
    cuda: auto # the newest that a Kepler card allows
    cudnn: none
  thesis:
    hold: results due in May # audited, never changed
    ignore:
      - code: unattended-upgrades
        reason: nothing changes here before the thesis is in
        until: 2027-05-31
rollout:
  canary: 1
  batch: 50%
