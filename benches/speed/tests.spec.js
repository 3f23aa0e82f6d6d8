// The Playwright side of the speed benchmark: the same tests as in `tests.rs`, call for call.
import { expect, test } from '../../scripts/node/node_modules/@playwright/test/index.mjs';

test.use({
  baseURL: process.env.MENDWRIGHT_BASE_URL,
  launchOptions: { executablePath: process.env.MENDWRIGHT_BROWSER },
});
test.describe.configure({ mode: 'parallel' });

for (let number = 0; number < 30; number++)
  test(`todo ${number}.`, async ({ page }) => {
    await page.goto(`/?list=${Math.random()}`);
    await expect(page.getByRole('status')).toHaveText('0 left');
    for (const [count, title] of ['Tea', 'Jam', 'Bread'].entries()) {
      await page.getByLabel('Task').fill(title);
      await page.getByRole('button', { name: 'Add' }).click();
      await expect(page.getByRole('status')).toHaveText(`${count + 1} left`);
    }
    await page.getByRole('checkbox', { name: 'Tea' }).check();
    await expect(page.getByRole('status')).toHaveText('2 left');
    await page.getByRole('listitem').filter({ hasText: 'Jam' }).getByRole('button').click();
    await expect(page.getByRole('listitem')).toHaveCount(2);
  });

test('cold_start', async ({ page }) => {
  await page.goto('/steps');
  await expect(page.locator('#said')).toHaveText('0');
});

/** Prints the median of `times`, in the form that `measure.js` reads. */
const report = (name, times) =>
  console.log(`\nfigure ${name} ${times.sort((a, b) => a - b)[times.length >> 1]}`);

/** Runs a step many times, and reports how long it takes. */
async function time(name, step) {
  const times = [];
  for (let round = 0; round < 41; round++) {
    const began = performance.now();
    await step(round);
    times.push(performance.now() - began);
  }
  report(name, times);
}

test('steps', async ({ page }) => {
  // On the largest page, the steps take longer than the default timeout.
  test.setTimeout(0);
  await page.goto(`/steps?elements=${process.env.ELEMENTS}`);
  await time('click', () => page.locator('#count').click());
  await time('fill', round => page.locator('#field').fill(`text ${round}`));
  await time('text', () => expect(page.locator('#said')).toHaveText('41'));
  await time('by_role', () => page.getByRole('button', { name: 'Count' }).click());
  await time('by_text', () => page.getByText('Count').click());
  await time('by_label', round => page.getByLabel('Field').fill(`text ${round}`));
});

test('appearing', async ({ page }) => {
  await page.goto('/steps');
  for (let round = 0; round < 7; round++) {
    await page.locator('#arm').click();
    await page.locator('#late').click();
  }
  report('appearing', await page.evaluate('lags'));
});

test('socket_app', async ({ page }) => {
  await page.goto('/');
  const orders = page.getByText('Orders:');
  await expect(orders).toHaveText('Orders: 0', { timeout: 30_000 });
  const times = { click: [], absence: [] };
  for (let count = 1; count <= 8; count++) {
    let began = performance.now();
    await page.getByRole('button', { name: 'Order tea' }).click();
    times.click.push(performance.now() - began);
    began = performance.now();
    await expect(page.getByText('The export failed')).toBeHidden();
    times.absence.push(performance.now() - began);
    await expect(orders).toHaveText(`Orders: ${count}`);
  }
  for (const [name, [first, ...later]] of Object.entries(times)) {
    report(`first_${name}`, [first]);
    report(name, later);
  }
});
