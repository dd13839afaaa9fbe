import { jsonSchemaText } from ".";

process.stdout.write(jsonSchemaText());
