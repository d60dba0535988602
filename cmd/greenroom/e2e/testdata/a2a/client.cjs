// Takes the JavaScript SDK's client through all that an exposed agent offers.
const assert = require('node:assert/strict');
const { ListTasksRequest, SendMessageRequest, StreamResponse, Task } = require('@a2a-js/sdk');
const { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } = require('@a2a-js/sdk/client');
const { TaskNotCancelableError, TaskNotFoundError } = require('@a2a-js/sdk/errors');

const [url, token] = process.argv.slice(2);

function fetchImpl(address, init) {
  const headers = new Headers(init?.headers);
  headers.set('Authorization', `Bearer ${token}`);
  return fetch(address, { ...init, headers });
}

const request = (text, message, configuration) => SendMessageRequest.fromJSON({
  message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...message }, configuration,
});

async function main() {
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })], cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
  const client = await factory.createFromUrl(`${url}/`);
  const send = async (...args) => Task.toJSON(await client.sendMessage(request(...args)));
  assert.equal((await client.getAgentCard()).description, 'Builds');

  const done = await send('hello');
  assert.equal(done.status.state, 'TASK_STATE_COMPLETED');
  assert.equal(done.artifacts[0].parts[0].text, 'Heard: hello');
  assert.deepEqual(Task.toJSON(await client.getTask({ id: done.id })), done);
  await assert.rejects(client.cancelTask({ id: done.id }), TaskNotCancelableError);
  await assert.rejects(client.getTask({ id: 'none' }), TaskNotFoundError);

  const asking = await send('ask me');
  assert.equal(asking.status.state, 'TASK_STATE_INPUT_REQUIRED');
  assert.equal(asking.status.message.parts[0].text, 'Which colour?');
  assert.match((await send('Blue.', { taskId: asking.id })).artifacts[0].parts[0].text, /Blue\./);

  const streamed = [];
  for await (const event of client.sendMessageStream(request('ask me'))) {
    streamed.push(StreamResponse.toJSON(event));
  }
  const last = streamed.at(-1);
  assert.equal((last.statusUpdate ?? last.task).status.state, 'TASK_STATE_INPUT_REQUIRED');

  const held = await send('hold', {}, { returnImmediately: true });
  const states = [];
  for await (const event of client.resubscribeTask({ id: held.id })) {
    const { task, statusUpdate } = StreamResponse.toJSON(event);
    states.push((task ?? statusUpdate).status.state);
    if (task) {
      await client.cancelTask({ id: held.id });
    }
  }
  assert.deepEqual(states, ['TASK_STATE_WORKING', 'TASK_STATE_CANCELED']);

  const listed = await client.listTasks(ListTasksRequest.fromJSON({ status: 'TASK_STATE_COMPLETED', pageSize: 1 }));
  assert.deepEqual([listed.totalSize, listed.tasks[0].id], [2, asking.id]);
  const rest = await client.listTasks(ListTasksRequest.fromJSON({ pageToken: listed.nextPageToken, includeArtifacts: true }));
  assert.deepEqual(rest.tasks.map((task) => Task.toJSON(task)), [done]);
  console.log('all is well');
}

main();
