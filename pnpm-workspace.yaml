packages:
  - packages/*
# Pi installs a git checkout with npm, which cannot read `workspace:*`. So our packages name plain versions.
linkWorkspacePackages: true
saveWorkspaceProtocol: false
# Pi supplies the peers at run time. Here they come from the root, at the version that the tests run.
autoInstallPeers: false
allowBuilds:
  protobufjs: false
