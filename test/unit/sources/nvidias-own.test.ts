import type { Facts } from "../../../model/facts/facts";
import type { Sources } from "../../../platform/linux/sources/sources";
import { repositoryRequest } from "../../../recipes/repository/resolve";

const request = (os: string) =>
  repositoryRequest({ kind: "nvidia" }, { os, machine: "x86_64" } as Facts, {} as Sources);

test.each([
  ["ubuntu16.04", "ubuntu1604/x86_64/cuda-keyring_1.0-1_all.deb"],
  ["ubuntu18.04", "ubuntu1804/x86_64/cuda-keyring_1.1-1_all.deb"],
  ["debian12", "debian12/x86_64/cuda-keyring_1.1-1_all.deb"],
])("%s gets the cuda-keyring that NVIDIA has for it", async (os, file) => {
  expect((await request(os)).location).toBe(
    `https://developer.download.nvidia.com/compute/cuda/repos/${file}`,
  );
});

test.each(["ubuntu12.04", "ubuntu14.04"])("%s has none, and is told what to name", async (os) => {
  await expect((await request(os)).pin()).rejects.toThrow(/cuda-repo-ubuntu1[24]04.*repository: \{ package/);
});
