export { type Mosquitto, startMosquitto } from '../../examples/service/demo/broker.js'
