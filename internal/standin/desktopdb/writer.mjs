// Runs SQL on an encrypted database with Signal's own SQLCipher. Each line of
// input is a request; each line of output is empty, or an error. The database
// stays open until the input ends, so its write-ahead log stays on disk.
import process from 'node:process';
import { createInterface } from 'node:readline';
import Database from '@signalapp/sqlcipher';

const [path, key] = process.argv.slice(-2);
const database = new Database(path);
database.pragma(`key = "x'${key}'"`);
database.pragma('journal_mode = WAL');

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{sql: string, values: (string | number | null)[] | null}} */
  const { sql, values } = JSON.parse(line);
  try {
    if (values) {
      database.prepare(sql).run(Object.fromEntries(values.map((value, i) => [i + 1, value])));
    } else {
      database.exec(sql);
    }
    process.stdout.write('\n');
  } catch (error) {
    process.stdout.write(`${JSON.stringify(String(error))}\n`);
  }
}
database.close();
