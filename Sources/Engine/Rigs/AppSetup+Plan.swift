import Plans
import Roles
import Simulator

extension AppSetup {
  /// The built-in app that suits this plan.
  init(_ plan: Plan) {
    let regions = Set(plan.roles.compactMap(\.regionUUID))
    self.init(
      id: plan.app.id, vars: plan.vars, services: plan.marks.filter { !regions.contains($0) },
      regions: plan.marks.filter(regions.contains), advertises: plan.app.advertises)
  }
}
