import { hostsIn, isOwnAddress } from "../../mirror/addresses";

test("loopback and link-local addresses are told from others, in each spelling", () => {
  const own = ["127.0.0.1", "127.9.9.9", "0.0.0.0", "169.254.1.1", "::", "::1", "::ffff:7f00:1", "fe80::1"];
  expect(own.filter((it) => !isOwnAddress(it))).toEqual([]);
  expect(["10.0.0.1", "192.0.2.1", "::ffff:a00:1", "2001:db8::1"].filter(isOwnAddress)).toEqual([]);
});

test("the hosts that settings name leave out the nodes' proxy", () => {
  const settings = {
    proxy: "http://localhost:3128",
    url: "https://me:pw@h:81/{distro}",
    wish: "http://b/a.deb 1",
  };
  expect([...hostsIn([settings])]).toEqual(["h:81", "b"]);
});
