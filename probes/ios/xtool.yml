# For xtool, which builds on Linux. Change the id to one that your Apple account can sign.
version: 1
bundleID: com.example.probe
infoPath: Info.plist
