// Writes the files that are made from the source.
import { writeFileSync } from "node:fs";
import { rulesManual } from "../audit/rules/manual";
import { jsonSchemaText } from "../fleet/schema";
import { registryScript } from "../recipes/registry-script";
import { packageFile } from "../system/package-file";

writeFileSync(packageFile("fleet.schema.json"), jsonSchemaText());
writeFileSync(packageFile("docs/findings.md"), rulesManual());
writeFileSync(packageFile("recipes/registry.sh"), registryScript());
